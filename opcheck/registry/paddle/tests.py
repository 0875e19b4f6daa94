"""Paddle's own tests: classes that set `op_type`, or that call the API which they are named after."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import PurePosixPath

from opcheck.registry import tested
from opcheck.registry.blobs import digest
from opcheck.registry.paddle.ops import Ops, of_one_family
from opcheck.registry.python import phrases, squash, statements, words
from opcheck.registry.tested import ANY_DTYPE, Test

# `prim_op_type` says how an op is decomposed, and `pd_op.` is the dialect that it is in.
_DECLARED = re.compile(r"""(?:op_(?<!prim_op_)(?:type|name) ?= ?|Operator\(\s*)["'](?:\w+\.)?(\w+)""")
_CALLED = re.compile(r"(?:paddle|F|_C_ops|nn|layers)(?:\.\w+){0,8}\.(\w+)\(")
_PLAIN_CALL = re.compile(r"[ (](\w+)\(")
_ASSIGNED_DTYPE = re.compile(r"self\.(?:dtype|data_type|x_type) ?=(?!=)(.*)")
_COMPARISON = re.compile(r"(?:if|elif) .*|[=!]= ?[\w.'\"]+")
_IMPORTED = re.compile(r"^from paddle[\w.]* import (?:\([^()]*|.*)", re.MULTILINE)
_STRING = re.compile(r"""["'](\w+)["']""")
_OP_LIST = re.compile(r"(\w+OP_LIST) = \[")
_NO_GRADIENT = re.compile(r"def test_check_grad\w*\(self\):\s+(?:pass|return)\n")
_NEEDS_GPU = re.compile(r"(?:if not|unless) \(? ?[\w.]*is_compiled_with_(?:cuda|rocm)")
_NOT_ROCM = re.compile(r"(?<!not) [\w.]*is_compiled_with_rocm")
_NOISE = re.compile(r"_(op|api|xpu|mkldnn|onednn|bf16|fp16|int8|deprecated|static|dygraph)(?=_|$)")
_FOLDERS = {"xpu": "xpu", "mkldnn": "onednn", "onednn": "onednn", "ipu": "", "npu": "", "mlu": ""}
_DEVICE_FOLDER = re.compile(rf"[/_]({'|'.join(_FOLDERS)})[/_.]")
_MOST_STATEMENTS = 5000
_LONGEST_FACTORY = 10_000


@dataclass(frozen=True, slots=True)
class Case:
    """A test class, a call of a function that makes some, or a list of ops that get a wider tolerance.

    One with no name is something else in the file that its tests may use, such as a reference function.
    """

    name: str
    line: int = 0
    digest: int = 0
    declared: frozenset[str] = frozenset()
    called: frozenset[str] = frozenset()
    dtypes: frozenset[str] = frozenset()
    backward: bool = False
    skip: str = ""
    loosened: str = ""
    runs: bool = True
    defines: str = ""
    """What one with no name is called in its file."""


_NO_PARENT = Case("")


def read_cases(text: str) -> tuple[Case, ...]:
    return tuple(case for case in _cases(text) if case.name)


def read_pieces(text: str) -> tuple[Case, ...]:
    """The cases, and all else that they may use."""
    return tuple(_cases(text))


def read_names(text: str) -> frozenset[str]:
    """All that the file's cases could declare or call. This is far quicker than reading them."""
    return frozenset({*_STRING.findall(text), *_CALLED.findall(text), *_imported(text)})


def subjects(path: str, case: Case, ops: Ops, apis: Mapping[str, set[str]]) -> set[str]:
    """A test of `rms_norm` also calls `cast` and `mean`, and says nothing of them."""
    if not case.name or not (case.runs or re.search("white_list/op_(accuracy|threshold)", path)):
        return set()
    if case.declared:
        return set(map(ops.of_operator, case.declared))
    title = phrases(stem := subject_of_file(path)) | phrases(case.name)
    named = {
        op
        for name in case.called
        for op in of_one_family(apis.get(name) or set(filter(None, [ops.named(name)])), title)
        if squash(name) in title or squash(op) in title
    }
    return named or set(filter(None, [ops.named(stem)]))


@lru_cache(maxsize=8192)
def subject_of_file(path: str) -> str:
    return _NOISE.sub("", PurePosixPath(path).stem).removeprefix("test_")


def as_test(path: str, case: Case) -> Test:
    if not case.runs or case.skip == "always":
        devices = set[str]()
    elif folder := _DEVICE_FOLDER.search(path):
        devices = {_FOLDERS[folder[1]]} - {""}
    elif "cpu" in words(case.name):
        devices = {"cpu"}
    else:
        devices = {"cuda"} if _NOT_ROCM.search(case.skip) and case.skip.startswith("if") else {"cuda", "rocm"}
        # OpTest runs float16 on a GPU only.
        if not (_NEEDS_GPU.search(case.skip) or (case.declared and case.dtypes == {"float16"})):
            devices.add("cpu")
    return Test(
        path, case.line, case.name, frozenset(devices), case.dtypes, case.backward, case.skip, case.loosened
    )


def _imported(text: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(_IMPORTED.findall(text))))


def _cases(text: str) -> Iterator[Case]:
    classes: dict[str, Case] = {}
    factories: dict[str, str] = {}
    read = partial(_case, imported=_imported(text))
    for line, _, code, keyword, name, bases in islice(statements(text), _MOST_STATEMENTS):
        if code.startswith(("import ", "from ", "sys.path", "if __name__")):
            continue
        code = tested.without_comments(code)
        support = Case("", line, digest([code]), runs=False, defines=name or code.partition(" =")[0][:200])
        if keyword == "class":
            parent = next((classes[base] for base in bases if base in classes), _NO_PARENT)
            classes[name] = read(name, line, code, parent)
            yield classes[name] if parent.declared or "test" in f"{name} {bases}".lower() else support
        elif name.startswith("test"):
            yield read(name, line, code, _NO_PARENT)
        elif name:
            if "    class " in code:
                factories[name] = code.partition(":")[2][:_LONGEST_FACTORY]
            yield support
        elif listing := _OP_LIST.match(code):
            for op in sorted(set(_STRING.findall(code))):
                yield Case(listing[1], line, digest([op]), frozenset({op}), loosened="listed", runs=False)
        elif factory := next(filter(factories.__contains__, names := re.findall(r"\w+", code)), None):
            parent = next((classes[each] for each in names if each in classes), _NO_PARENT)
            made = read(f"{factory}({parent.name})", line, f"{factories[factory]}\n{code}", parent)
            passed = re.findall(rf"""{factory}\(\s*["'](\w+)""", code)
            yield replace(made, declared=made.declared or frozenset(passed))
        elif code.strip():
            yield support


def _case(name: str, line: int, code: str, parent: Case, imported: set[str]) -> Case:
    declared = frozenset(_DECLARED.findall(code)) or parent.declared
    # NumPy's random numbers, of which an OpTest's inputs are made, are float64 unless it says otherwise.
    dtypes = _dtypes(code, parent) or frozenset({"float64"} if declared else ())
    live = _NO_GRADIENT.sub("", f"{code}\n") if "test_check_grad" in code else code
    return Case(
        name,
        line,
        digest([code]),
        declared=declared,
        called=parent.called.union(_CALLED.findall(code), imported.intersection(_PLAIN_CALL.findall(code))),
        dtypes=dtypes,
        backward=tested.checks_gradients(live) or (parent.backward and "def test_check_grad" not in code),
        skip=tested.skip_of(code) or parent.skip,
        loosened=tested.loosened(code, dtypes),
    )


def _dtypes(code: str, parent: Case) -> frozenset[str]:
    if "self.in_type" in code:  # XPU's tests are run once for each dtype in the op lists
        return frozenset({ANY_DTYPE})
    if assigned := tested.dtypes_in(" ".join(_ASSIGNED_DTYPE.findall(code))):
        return assigned
    if "self.dtype" in code and parent.dtypes:
        return parent.dtypes
    return tested.dtypes_in(_COMPARISON.sub("", code)) or parent.dtypes
