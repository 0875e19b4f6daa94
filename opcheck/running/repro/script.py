"""Writes one call of an op, and the check that it fails, as straight-line code."""

import inspect
import textwrap
from collections.abc import Iterator

from opcheck.core.case import UPSTREAM, Case
from opcheck.core.expectation import Finding
from opcheck.running.adapter import find_adapter
from opcheck.running.harness.arguments import first_output, grouped, named
from opcheck.running.harness.calls import spread
from opcheck.running.harness.wire import AFTER, AGAIN
from opcheck.running.launch import MALLOC_PERTURB, THREADS, Launch
from opcheck.running.repro.excerpt import defined, excerpt
from opcheck.running.repro.literals import array_source, value_source

PRELUDE = """
import base64
import zlib
import numpy as np

def bfloat16_bits(array):
    return np.asarray(array.view(np.uint32) >> 16, np.uint16)

def array_and_type(tensor):
    given = to_numpy(tensor)
    array, dtype = given if isinstance(given, tuple) else (np.array(given), "")
    return np.array(array), dtype or ("bfloat16" if array.dtype == np.uint16 else array.dtype.name)

def values_of(array, dtype):
    if dtype == "bfloat16":
        return np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32).astype(float)
    if dtype.startswith("float8"):
        bits = array.astype(np.uint16)
        if dtype.endswith("e5m2"):
            return np.asarray(bits << np.uint16(8)).view(np.float16).astype(float)
        half = np.asarray((bits & 128) * 256 + (bits & 127) * 128, np.uint16).view(np.float16)
        return np.where(bits & 127 == 127, np.nan, half.astype(float) * 256)
    return array.astype(float) if array.dtype.kind == "f" else array
"""
# Under a name that no adapter is likely to have taken.
NAMING = inspect.getsource(named).replace("def named", "def outputs_by_name")
POISON = f"ctypes.CDLL(None).mallopt(-6, {MALLOC_PERTURB})  # M_PERTURB: unwritten memory shows"
GATHER = {"": "", "transposed": ".T", "sliced": "[..., 1::2]"}


def script(launch: Launch, case: Case, finding: Finding) -> str:
    sources = find_adapter(launch.target, launch.ops_file).sources
    hooks = defined(sources)
    call = "\n".join(
        _call(case, finding.output, "in_mode" in hooks and launch.mode != "eager", "vjp" in hooks)
    )
    run = f"def run():\n{textwrap.indent(call, '    ')}\n"
    return assembled(launch, case.id, finding, [NAMING, *sources], run, "\n".join(_check(finding)))


def assembled(launch: Launch, id: str, finding: Finding, sources: list[str], run: str, check: str) -> str:
    """`run` and `check`, after what they need of `sources`."""
    setup = [f"setup({launch.device!r}, {launch.mode!r})"] if "setup" in defined(sources) else []
    body = "\n".join([run, *setup, check])
    summary = "".join(filter(str.isprintable, f"{finding.status}: {finding.message}"))
    header = [f"# {line}" for line in (id, *textwrap.wrap(summary, 100, max_lines=4))]
    header += ["import ctypes, os, platform", f"os.environ.update({ {**THREADS, **launch.env}!r})"]
    header.append(f"if platform.libc_ver()[0] == 'glibc':\n    {POISON}")
    if launch.paths:
        header += ["import sys", f"sys.path[:0] = {[str(path.absolute()) for path in launch.paths]!r}"]
    definitions = excerpt([PRELUDE, *sources], body)
    return "\n".join([*header, definitions, "", body, ""])


def _call(case: Case, output: str, in_mode: bool, has_vjp: bool) -> Iterator[str]:
    given, views = {}, {}
    for operand in case.operands():
        name, view, variable = operand.name, operand.view, _variable(operand.name)
        array = array_source(spread(operand.make(), view))
        yield f"{variable} = to_tensor({array}, '{operand.blank.stored}', {name in case.differentiated})"
        given[name] = f"{view}({variable})" if view else variable
        views[name] = view
    upstream = given.pop(UPSTREAM, None)
    arguments = dict.fromkeys(sorted(case.setup.absent), "None") | grouped(given, case.lists)
    tensors = [
        f"{name}={source}" if isinstance(source, str) else f"{name}=[{', '.join(source)}]"
        for name, source in arguments.items()
    ]
    attributes = [f"{name}={value_source(value)}" for name, value in case.attributes.items()]
    if in_mode:
        op = f"lambda **tensors: op_{case.op.name}({', '.join(['**tensors', *attributes])})"
        result = f"in_mode({op})({', '.join(tensors)})"
    else:
        result = f"op_{case.op.name}({', '.join(tensors + attributes)})"
    outputs = f"outputs_by_name({result}, {case.op.outputs!r})"
    if case.op.outputs == ("out",):
        outputs = f"(result if isinstance(result := {result}, dict) else {{'out': result}})"

    if upstream:
        leaves = ", ".join(map(_variable, case.differentiated))
        first = f"{outputs}[{first_output(case.op.outputs)!r}]"
        found = (
            f"vjp(lambda {leaves}: {first}, [{leaves}], {upstream})"
            if has_vjp
            else f"gradients({first}, {upstream}, [{leaves}])"
        )
        outputs = f"dict(zip({[f'{name}.grad' for name in case.differentiated]}, {found}))"
    yield f"outputs = {outputs}"
    name = output.removesuffix(AGAIN).removesuffix(AFTER)
    if not output:
        yield "return [to_numpy(tensor) for tensor in outputs.values() if tensor is not None]"
        return
    if output.endswith(AFTER):
        yield f"array, dtype = array_and_type({_variable(name)})"
    else:
        yield f"assert outputs.get({name!r}) is not None, '{name} is missing'"
        yield f"array, dtype = array_and_type(outputs[{name!r}])"
    yield f"return array{GATHER[views.get(name.removesuffix('.grad'), '')]}, dtype"


def _variable(tensor: str) -> str:
    return tensor.replace(".", "_")


def _check(finding: Finding) -> list[str]:
    if finding.output.endswith(AGAIN):
        return ["assert run()[0].tobytes() == run()[0].tobytes(), 'the same call gave other bits'"]
    if not finding.test:
        return ["run()"]
    return [
        "array, dtype = run()",
        "got = values_of(array, dtype)",
        "print(dtype, got)",
        f"assert {finding.test}",
    ]
