"""Paddle's op YAML files, which tie kernels to ops, and ops to their older names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import yaml

from opcheck.registry.blobs import digest

LONGEST_ENTRY = 10_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_ENTRY = re.compile(r"^(?=- )", re.MULTILINE)
_RENAMED = re.compile(r"\b(\w+) *\((\w+)\)")
_GRADIENT = re.compile(r"(_double|_triple)?(_grad)+\d?(?=_|$)")
_FAMILIES = ("sparse", "strings")
_FLAVOUR = re.compile(r"_(raw|sr|infer|intermediate|with_xshape|strided|stride|array|coo|csr|dense|v2)$")


class Entry(NamedTuple):
    name: str
    forward: str
    """Of a backward op."""
    kernels: tuple[str, ...]
    functions: tuple[str, ...]
    """Those that infer its outputs' shapes."""
    renamed: tuple[tuple[str, str], ...]
    """Pairs of a name and its older form."""
    digest: int


@dataclass(frozen=True)
class Ops:
    """A backward op counts as its forward op, and an in-place op as the plain one."""

    names: Mapping[str, str]
    older_names: Mapping[str, str]
    kernels: Mapping[str, str]
    functions: Mapping[str, set[str]]

    def named(self, name: str) -> str | None:
        name = name.rstrip("_")
        return self.names.get(name) or self.older_names.get(name)

    def of_operator(self, name: str) -> str:
        """Older names come first here: the operator `sum` is today's `add_n`."""
        return (
            self.older_names.get(name)
            or self.older_names.get(_GRADIENT.sub("", name))
            or self.of_kernel(name)
        )

    def of_kernel(self, kernel: str) -> str:
        """A kernel that no YAML file names belongs to the op that it is a flavour of, or is its own."""
        stem = name = _GRADIENT.sub("", kernel) or kernel
        found = self.kernels.get(kernel) or self.kernels.get(name) or self.named(name)
        while not found and _FLAVOUR.search(name):
            name = _FLAVOUR.sub("", name)
            found = self.kernels.get(name) or self.named(name)
        return found or stem.removesuffix("_sr").removesuffix("_raw") or kernel


def read_entries(text: str) -> tuple[Entry, ...]:
    """One at a time: an edit then costs one entry's parse, and a broken entry hides no other."""
    return tuple(filter(None, (_entry(each) for each in _ENTRY.split(text) if len(each) <= LONGEST_ENTRY)))


def full_name(path: str, name: str) -> str:
    """As `_C_ops` spells it: the sparse files have an `abs` of their own."""
    family = path.rpartition("/")[2].partition("_")[0]
    return (f"{family}_{name}" if family in _FAMILIES else name).rstrip("_")


def of_one_family(ops: set[str], said: Collection[str] = ()) -> set[str]:
    """Of the ops behind the APIs of one name. `abs` is not `sparse_abs` unless "sparse" is `said` as well."""
    families = {op: op.partition("_")[0] for op in ops if op.partition("_")[0] in _FAMILIES}
    return {op for op, family in families.items() if family in said} or (ops - families.keys()) or ops


def link_ops(files: Mapping[str, Iterable[Entry]], base_names: Iterable[tuple[str, str]]) -> Ops:
    entries = [(path, entry) for path in sorted(files) for entry in files[path]]
    forwards = {
        full_name(path, each.name): full_name(path, each.forward) for path, each in entries if each.forward
    }
    names: dict[str, str] = {}
    kernels: dict[str, str] = {}
    functions = defaultdict(set)
    for path, entry in entries:
        if "compat" in path or "version" in path:
            continue
        op = name = full_name(path, entry.name)
        for _ in ("grad", "double_grad", "triple_grad"):
            op = forwards.get(op, op)
        names[name] = op
        for kernel in entry.kernels:
            if kernel == name or kernel not in kernels:
                kernels[kernel] = op
        for function in entry.functions:
            functions[function].add(op)
    linked = Ops(names, {}, kernels, dict(functions))
    renamed = [(new, old) for old, new in base_names] + [
        pair for _, entry in entries for pair in entry.renamed
    ]
    older = {old: linked.of_kernel(new.rstrip("_")) for new, old in renamed}
    return Ops(names, older, kernels, linked.functions)


@lru_cache(maxsize=8192)
def _entry(text: str) -> Entry | None:
    try:
        (fields,) = yaml.load(text, _LOADER)
    except (yaml.YAMLError, TypeError, ValueError, RecursionError):
        return None

    def field(*keys: str) -> str:
        value = fields
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""

    heading = field("op") or field("backward_op") or field("api") or field("backward_api")
    if not (name := re.match(r"\w+", heading)):
        return None
    return Entry(
        name=name[0],
        forward=re.split(r"\W", field("forward"))[0],
        kernels=tuple(re.findall(r"\w+", re.sub(r"\{[^{}]*\}", " ", field("kernel", "func")))),
        functions=tuple(filter(None, (field("infer_meta", "func"), field("infer_meta", "spmd_rule")))),
        renamed=tuple(_RENAMED.findall(f"{heading}, {field('backward')}")),
        digest=digest(text.split()),
    )
