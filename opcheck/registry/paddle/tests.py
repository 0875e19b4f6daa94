"""Paddle's own tests: classes that set `op_type`, or that call the API which they are named after."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePosixPath

from opcheck.registry import tested
from opcheck.registry.blobs import digest
from opcheck.registry.paddle.ops import Ops
from opcheck.registry.python import Module, phrases, squash
from opcheck.registry.tested import ANY_DTYPE, Test

_DECLARED = re.compile(r"""(?:op_(?:type|name) ?= ?|Operator\(\s*)["'](\w+)""")
_CALLED = re.compile(r"(?:paddle|F|_C_ops|nn|layers)(?:\.\w+)*\.(\w+)\(")
_ASSIGNED_DTYPE = re.compile(r"self\.(?:dtype|data_type|x_type) ?= ?(.*)")
_STRING = re.compile(r"""["'](\w+)["']""")
_NO_GRADIENT = re.compile(r"def test_check_grad\w*\(self\):\s+(?:pass|return)\n")
_NEEDS_GPU = re.compile(r"(?:if not|unless) \(? ?[\w.]*is_compiled_with_(?:cuda|rocm)")
_NOT_ROCM = re.compile(r"(?<!not) [\w.]*is_compiled_with_rocm")
_NOISE = re.compile(r"_(op|api|xpu|mkldnn|onednn|bf16|fp16|int8|deprecated|static|dygraph)(?=_|$)")
_FOLDERS = {"xpu": "xpu", "mkldnn": "onednn", "onednn": "onednn", "ipu": "", "npu": "", "mlu": ""}
_DEVICE_FOLDER = re.compile(rf"[/_]({'|'.join(_FOLDERS)})[/_.]")


@dataclass(frozen=True, slots=True)
class Case:
    """A test class, a call of a function that makes some, or a list of ops that get a wider tolerance."""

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


def read_cases(text: str) -> tuple[Case, ...]:
    return tuple(_cases(Module(text)))


def read_names(text: str) -> frozenset[str]:
    """All that the file's cases could declare or call. This is ten times quicker than parsing it."""
    return frozenset({*_STRING.findall(text), *_CALLED.findall(text)})


def subjects(path: str, case: Case, ops: Ops, apis: Mapping[str, set[str]]) -> set[str]:
    """A test of `rms_norm` also calls `cast` and `mean`, and says nothing of them."""
    if not case.runs and not re.search("white_list/op_(accuracy|threshold)", path):
        return set()
    if case.declared:
        return set(map(ops.of_operator, case.declared))
    title = _phrases(stem := subject_of_file(path)) | phrases(case.name)
    named = {
        op
        for name in case.called
        for op in apis.get(name) or filter(None, [ops.named(name)])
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
    else:
        devices = {"cuda"} if _NOT_ROCM.search(case.skip) and case.skip.startswith("if") else {"cuda", "rocm"}
        # OpTest runs float16 on a GPU only.
        if not (_NEEDS_GPU.search(case.skip) or (case.declared and case.dtypes == {"float16"})):
            devices.add("cpu")
    return Test(
        path, case.line, case.name, frozenset(devices), case.dtypes, case.backward, case.skip, case.loosened
    )


_phrases = lru_cache(maxsize=64)(phrases)


def _cases(module: Module) -> Iterator[Case]:
    classes: dict[str, Case] = {}
    factories: dict[str, str] = {}
    for node in module.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            continue
        code = tested.without_comments(module.text(node))
        match node:
            case ast.ClassDef():
                bases = [
                    classes[each.id]
                    for each in node.bases
                    if isinstance(each, ast.Name) and each.id in classes
                ]
                classes[node.name] = case = _case(
                    node.name, node.lineno, code, bases[0] if bases else Case("")
                )
                if node.bases:
                    yield case
            case ast.FunctionDef() if node.name.startswith("test"):
                yield _case(node.name, node.lineno, code, Case(""))
            case ast.FunctionDef() if any(isinstance(each, ast.ClassDef) for each in node.body):
                factories[node.name] = code.partition("\n")[2]
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.List()) if name.endswith("OP_LIST"):
                listed = frozenset(_STRING.findall(code))
                yield from (
                    Case(name, node.lineno, digest([op]), frozenset({op}), loosened="listed", runs=False)
                    for op in sorted(listed)
                )
            case ast.Expr() | ast.For():
                names = re.findall(r"\w+", code)
                if factory := next((name for name in names if name in factories), None):
                    parent = next((classes[name] for name in names if name in classes), Case(""))
                    made = _case(
                        f"{factory}({parent.name})", node.lineno, f"{factories[factory]}\n{code}", parent
                    )
                    passed = re.findall(rf"""{factory}\(\s*["'](\w+)""", code)
                    yield replace(made, declared=made.declared or frozenset(passed))


def _case(name: str, line: int, code: str, parent: Case) -> Case:
    assigned = " ".join(_ASSIGNED_DTYPE.findall(code))
    if "self.in_type" in code:  # XPU's tests are run once for each dtype in the op lists
        dtypes = frozenset({ANY_DTYPE})
    else:
        dtypes = tested.dtypes_in(assigned) or tested.dtypes_in(code) or parent.dtypes
    live = _NO_GRADIENT.sub("", f"{code}\n") if "test_check_grad" in code else code
    return Case(
        name,
        line,
        digest([code]),
        declared=frozenset(_DECLARED.findall(code)) or parent.declared,
        called=parent.called.union(_CALLED.findall(code)),
        dtypes=dtypes,
        backward=tested.checks_gradients(live) or (parent.backward and "def test_check_grad" not in code),
        skip=tested.skip_of(code) or parent.skip,
        loosened=tested.loosened(code, dtypes),
    )
