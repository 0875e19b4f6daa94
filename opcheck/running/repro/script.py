"""Writes one call of an op, and the check that it fails, as straight-line code."""

import textwrap
from collections.abc import Iterator

from opcheck.core.case import UPSTREAM, Case
from opcheck.core.expectation import Finding
from opcheck.running.adapter import find_adapter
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

def values_and_type(array):
    if array.dtype == np.uint16:
        return np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32).astype(float), "bfloat16"
    return array.astype(float), array.dtype.name
"""
POISON = f"ctypes.CDLL(None).mallopt(-6, {MALLOC_PERTURB})  # M_PERTURB: unwritten memory shows"
GATHER = {"": "", "transposed": ".T", "sliced": "[..., 1::2]"}


def script(launch: Launch, case: Case, finding: Finding) -> str:
    sources = find_adapter(launch.target).sources
    hooks = defined(sources)
    call = "\n".join(_call(case, finding.output, in_mode="in_mode" in hooks and launch.mode != "eager"))
    lines = [f"def run():\n{textwrap.indent(call, '    ')}\n"]
    if "setup" in hooks:
        lines.append(f"setup({launch.device!r}, {launch.mode!r})")
    body = "\n".join([*lines, *_check(finding)])

    summary = "".join(filter(str.isprintable, f"{finding.status}: {finding.message}"))
    header = [f"# {line}" for line in (case.id, *textwrap.wrap(summary, 100, max_lines=4))]
    header += ["import ctypes, os, platform", f"os.environ.update({ {**THREADS, **launch.env}!r})"]
    header.append(f"if platform.libc_ver()[0] == 'glibc':\n    {POISON}")
    if launch.paths:
        header += ["import sys", f"sys.path[:0] = {[str(path.absolute()) for path in launch.paths]!r}"]
    definitions = excerpt([PRELUDE, *sources], body)
    return "\n".join([*header, definitions, "", body, ""])


def _call(case: Case, output: str, in_mode: bool) -> Iterator[str]:
    arguments = dict.fromkeys(sorted(case.setup.absent), "None")
    views = {}
    for operand in case.operands():
        name, view = operand.name, operand.view
        array = array_source(spread(operand.make(), view))
        yield f"{name} = to_tensor({array}, '{operand.blank.stored}', {name in case.differentiated})"
        arguments[name] = f"{view}({name})" if view else name
        views[name] = view
    upstream = arguments.pop(UPSTREAM, None)
    tensors = [f"{name}={source}" for name, source in arguments.items()]
    attributes = [f"{name}={value_source(value)}" for name, value in case.attributes.items()]
    if in_mode:
        op = f"lambda **tensors: op_{case.op.name}({', '.join(['**tensors', *attributes])})"
        yield f"result = in_mode({op})({', '.join(tensors)})"
    else:
        yield f"result = op_{case.op.name}({', '.join(tensors + attributes)})"
    yield "outputs = result if isinstance(result, dict) else {'out': result}"

    if upstream:
        names = case.differentiated
        found = f"gradients(outputs['out'], {upstream}, [{', '.join(names)}])"
        yield f"outputs = dict(zip({[f'{name}.grad' for name in names]}, {found}))"
    name = output.removesuffix(AGAIN).removesuffix(AFTER)
    gather = GATHER[views.get(name.removesuffix(".grad"), "")]
    if not output:
        yield "return [to_numpy(tensor) for tensor in outputs.values() if tensor is not None]"
    elif output.endswith(AFTER):
        yield f"return np.array(to_numpy({name})){gather}"
    else:
        yield f"assert outputs.get({name!r}) is not None, '{name} is missing'"
        yield f"return np.array(to_numpy(outputs[{name!r}])){gather}"


def _check(finding: Finding) -> list[str]:
    if finding.output.endswith(AGAIN):
        return ["assert run().tobytes() == run().tobytes(), 'the same call gave other bits'"]
    if not finding.test:
        return ["run()"]
    return ["got, dtype = values_and_type(run())", "print(dtype, got)", f"assert {finding.test}"]
