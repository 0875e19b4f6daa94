"""Which of Paddle's builds compile each file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from opcheck.registry.cells import Unresolved
from opcheck.registry.cmake import Call, Interpreter, Script, by_keyword, resolve
from opcheck.registry.cmake_conditions import CMakeError
from opcheck.registry.paddle.profiles import PROFILES, Profile

ENTRIES = ("paddle/phi/kernels", "paddle/pten/kernels", "paddle/fluid/operators")

_COMPILES = re.compile(r"(add|cc|nv|hip|xpu)_library|collect_srcs|kernel_declare|target_sources")
_NEEDS = {
    "gpu": re.compile(r"\.(cu|cu\.cc|kps)$|/(gpu|gpudnn|kps)/"),
    "xpu": re.compile(r"_xpu\.cc$|/xpu/"),
    "other": re.compile(r"_(npu|mlu)\.cc$|/(ipu|custom)/"),
}
_VARIANT = re.compile(r"_(xpu|cudnn|mkldnn|onednn)(?=_op|$)")
_ONEDNN_FOLDER = re.compile(r"/(mkldnn|onednn)$")


@dataclass(frozen=True)
class Builds:
    profiles: Mapping[str, frozenset[str]]
    """By path."""
    unresolved: Sequence[Unresolved]


def find_builds(paths: Collection[str], scripts: Mapping[str, Script]) -> Builds:
    """`scripts` are the CMakeLists.txt by path. Where they say nothing, a file's place and suffix decide."""
    by_folder = {posixpath.dirname(path): script for path, script in scripts.items()}
    profiles: dict[str, set[str]] = {path: set() for path in paths}
    unresolved = set()
    groups = defaultdict(list)
    for path in sorted(paths):
        groups[next((entry for entry in ENTRIES if path.startswith(f"{entry}/")), "")].append(path)
    for entry, group in groups.items():
        folders = _Folders(group)
        # A folder's script matters only if something at or below it registers a kernel.
        needed = {name: each for name, each in by_folder.items() if folders.has_any_below(name)}
        for profile in PROFILES:
            try:
                calls = list(Interpreter(needed, folders.names).run(entry, profile.options))
            except (CMakeError, RecursionError) as error:
                reason = f"not evaluated, so files were judged by their folders: {error}"
                unresolved.add(Unresolved(f"{entry}/CMakeLists.txt", 1, reason))
                calls = []
            for path in folders.compiled(calls, profile):
                profiles[path].add(profile.name)
    return Builds({path: frozenset(names) for path, names in profiles.items()}, sorted(unresolved))


class _Folders:
    def __init__(self, paths: Sequence[str]) -> None:
        self.needs = {
            path: next((key for key, sign in _NEEDS.items() if sign.search(path)), None) for path in paths
        }
        self.names: dict[str, list[str]] = defaultdict(list)
        # `op_library(abs_op)` takes abs_op.cc, abs_op.cu, abs_op_xpu.cc, onednn/abs_onednn_op.cc and so on.
        self.targets: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for path in paths:
            folder, name = posixpath.split(path)
            self.names[folder].append(name)
            self.targets[_ONEDNN_FOLDER.sub("", folder)][_VARIANT.sub("", name.split(".")[0])].append(path)

    def has_any_below(self, folder: str) -> bool:
        return any(f"{each}/".startswith(f"{folder}/") for each in self.names)

    def compiled(self, calls: Iterable[Call], profile: Profile) -> set[str]:
        taken, offered, removed = set[str](), set[str](), set[str]()
        for name, words, folder in calls:
            if _COMPILES.fullmatch(name):
                taken.update(resolve(folder, item) for item in ";".join(words).split(";"))
            elif name == "REMOVE_ITEM":
                removed.update(resolve(folder, word) for word in words)
            elif name == "register_kernels":
                offered.update(self.needs)
            elif name == "register_operators":
                excluded = by_keyword(words, ("EXCLUDES", "DEPS"))["EXCLUDES"]
                for target, files in self.targets[folder].items():
                    if target.endswith("_op") and target not in excluded:
                        offered.update(files)
            elif words and re.fullmatch(r"op_library|register_\w+_kernel", name):
                sources = by_keyword(words, ("SRCS", "DEPS"))["SRCS"]
                named = {
                    resolve(folder, inner + each) for each in sources for inner in ("", "mkldnn/", "onednn/")
                }
                offered.update(named or self.targets[folder].get(words[0], ()))
        taken = taken.intersection(self.needs)
        offered = offered.intersection(self.needs)
        if not (taken or offered):
            offered = set(self.needs) - removed
        return taken | {path for path in offered if self.needs[path] in (None, profile.device)}
