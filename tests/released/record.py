"""Records a release: `PYTHONPATH=ITS_CHECKOUT python -P tests/released/record.py [TARGET=PYTHON ...]`.

It uses the import paths of that release.
"""

import ast
import gzip
import hashlib
import json
import sys
from collections import defaultdict
from pathlib import Path

from opcheck.large.slabs import piece
from opcheck.launch import Launch
from opcheck.selection import Selection, Tier
from opcheck.session import run_suite

import opcheck
from opcheck.suite import select
from runner.devices import cpu

HERE = Path(__file__).parent
PACKAGES = ("bot", "changes", "dashboard", "opcheck", "opwatch", "runner")
# Not imported by anyone's program: they run in a framework's process, or by themselves.
NOT_MODULES = {"migrations", "minigrad", "__main__"}


def read(name):
    return json.loads(gzip.decompress((HERE / f"{name}.json.gz").read_bytes()))


def inputs_digest(cases, whole):
    """Of every element, or else of a few and of all that decides the rest."""
    digest = hashlib.sha256()
    for case in cases:
        setup = case.setup
        call = (
            case.id,
            case.attributes,
            sorted(setup.absent),
            case.differentiated,
            setup.twice,
            setup.reread,
        )
        digest.update(json.dumps(call, sort_keys=True).encode())
        for operand in case.operands():
            made = operand if whole else piece(operand, 0, min(operand.blank.count, 4))
            digest.update(f"{operand.name} {operand.shape} {operand.view}".encode() + made.make().tobytes())
    return digest.hexdigest()[:16]


def _cases():
    for tier in Tier:
        by_op = defaultdict(list)
        for case in select(Selection(tier)):
            by_op[case.op.name].append(case)
        yield (
            tier,
            {
                op: {"ids": [case.id for case in cases], "inputs": inputs_digest(cases, tier == "quick")}
                for op, cases in by_op.items()
            },
        )


def _names(body, prefix=""):
    """Each public name, with a function's positional and keyword-only parameters, or a class's fields."""
    for node in body:
        if isinstance(node, ast.FunctionDef):
            given = node.args
            positional = [each.arg for each in (*given.posonlyargs, *given.args)]
            yield (
                prefix + node.name,
                None if node.decorator_list else [positional, [each.arg for each in given.kwonlyargs]],
            )
        elif isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            is_dataclass = any("dataclass" in ast.unparse(each) for each in node.decorator_list)
            fields = [
                each.target.id
                for each in node.body
                if isinstance(each, ast.AnnAssign) and "init=False" not in ast.unparse(each)
            ]
            yield prefix + node.name, [fields, []] if is_dataclass and not node.bases else None
            methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
            yield from _names(methods, f"{node.name}.")
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            stored = (each for target in targets for each in ast.walk(target) if isinstance(each, ast.Name))
            yield from ((each.id, None) for each in stored if isinstance(each.ctx, ast.Store))


def _modules():
    root = Path(opcheck.__file__).parents[1]
    for path in sorted(path for package in PACKAGES for path in (root / package).rglob("*.py")):
        parts = path.relative_to(root).with_suffix("").parts
        if NOT_MODULES.isdisjoint(parts):
            names = _names(ast.parse(path.read_bytes()).body)
            public = {
                name: form
                for name, form in names
                if not name.rpartition(".")[2].startswith("_") or name.endswith(".__init__")
            }
            yield ".".join(parts).removesuffix(".__init__"), public


def _statuses(wheels):
    for target, _, python in (each.partition("=") for each in wheels):
        report = run_suite(Launch(target, python, case_timeout=300), Selection())
        wheel = f"{target} {report.framework_version.partition('+')[0]} {cpu().architecture}"
        yield wheel, {case.id: case.status for case in report.cases}


if __name__ == "__main__":
    for name, pairs in (("cases", _cases()), ("names", _modules()), ("statuses", _statuses(sys.argv[1:]))):
        (HERE / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(dict(pairs)).encode(), mtime=0))
