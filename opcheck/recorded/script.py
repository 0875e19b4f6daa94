"""Writes a recorded call's case, and the check that it fails, as a script that needs only the framework."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opcheck.core.dtypes import BY_NAME, Array
from opcheck.core.errors import BadInput
from opcheck.core.expectation import Finding
from opcheck.recorded.cases import RecordedCase
from opcheck.recorded.replayer import OTHER_PERTURB
from opcheck.running.adapter import find_adapter
from opcheck.running.harness.calls import spread
from opcheck.running.harness.recorded import plain, public_api, replay, tensors
from opcheck.running.harness.recorded.replay import UPSTREAM
from opcheck.running.harness.wire import AFTER, AGAIN
from opcheck.running.launch import Launch
from opcheck.running.repro.excerpt import defined
from opcheck.running.repro.literals import array_source
from opcheck.running.repro.script import GATHER, assembled

# The adapter's own `layout_of` and `in_layout` replace these.
READING = """
import ctypes
from math import inf, nan

def layout_of(tensor):
    return ""

def in_layout(tensor, layout):
    return tensor

def read(value):
    if isinstance(value, (int, float, complex, np.generic)):
        return np.array(value), np.array(value).dtype.name
    return array_and_type(in_layout(value, "") if layout_of(value) else value)
"""
HELPERS = (
    READING,
    inspect.getsource(tensors.flattened),
    inspect.getsource(tensors.upstream_like),
    inspect.getsource(replay.first_inexact),
)


@dataclass(frozen=True)
class Source:
    """Stands in an argument for code, so that the argument's `repr` is that code."""

    code: str

    def __repr__(self) -> str:
        return self.code


def script(launch: Launch, case: RecordedCase, finding: Finding) -> str:
    adapter = find_adapter(launch.target)
    if not public_api.is_public(case.call.api, adapter.namespaces):
        raise BadInput(f"{case.call.api} is not in the public tensor API that the adapter's RECORD names.")
    hooks = defined(adapter.sources)
    output, part = finding.output.removesuffix(AGAIN), ""
    if output.endswith((".real", ".imag")):
        output, part = output[:-5], output[-5:]
    call = "\n".join(_call(case, output, hooks, "in_mode" in hooks and launch.mode != "eager"))
    module = re.sub(r"\.[A-Z].*|\.\w+$", "", case.call.api)  # a class is no module
    run = f"import {module}\n\n{call}"
    return assembled(launch, case.id, finding, [*HELPERS, *adapter.sources], run, _check(finding, part))


def _call(case: RecordedCase, output: str, hooks: set[str], in_mode: bool) -> Iterator[str]:
    arrays, wanted = case.arrays(), case.differentiated
    pattern = arrays.pop(UPSTREAM, None)
    views = {name: case.variation.view if each.ndim else "" for name, each in arrays.items()}
    names = ", ".join(arrays)
    yield f"def call({names}):"
    yield f"    result = {case.call.api}({_arguments(case)})"
    yield f"    return {'x0 if result is None else result' if arrays else 'result'}\n"

    lines = ["np.random.seed(0)", *(["seed(0)"] if "seed" in hooks else [])]
    for (name, array), tensor in zip(arrays.items(), case.call.tensors, strict=True):
        made = array_source(spread(array, views[name]))
        if tensor.layout != tensors.NUMPY:
            made = f"to_tensor({made}, {array.dtype.name!r}, {name in wanted})"
            made = f"in_layout({made}, {tensor.layout!r})" if tensor.layout else made
        lines.append(f"{name} = {made}")
    given = ", ".join(f"{name}={f'{view}({name})' if view else name}" for name, view in views.items())
    lines.append("tensor = type(to_tensor(np.zeros(1, np.float32), 'float32', False))")
    outputs = f"flattened({'in_mode(call)' if in_mode else 'call'}({given}), tensor)"
    lines.append(f"outputs = list(map(read, {outputs}))")
    if pattern is not None:
        leaves = ", ".join(wanted)
        lines += [
            "at = first_inexact([dtype for _, dtype in outputs])",
            "shape, dtype = outputs[at][0].shape, outputs[at][1]",
            f"upstream = to_tensor(upstream_like({array_source(pattern)}, shape, dtype), dtype, False)",
            f"grads = vjp(lambda {leaves}: {outputs}[at], [{leaves}], upstream)"
            if "vjp" in hooks
            else f"grads = gradients({outputs}[at], upstream, [{leaves}])",
            "grads = [each if each is None else read(each) for each in grads]",
        ]
    if output:
        name = output.removesuffix(AFTER).removesuffix(".grad")
        if output.endswith(AFTER):
            lines.append(f"array, dtype = read({name})")
        elif name in wanted:
            lines += [f"assert grads[{wanted.index(name)}], '{output} is missing'"]
            lines += [f"array, dtype = grads[{wanted.index(name)}]"]
        else:
            lines.append(f"array, dtype = outputs[{int(name.partition('.')[2] or 0)}]")
        lines.append(f"return array{GATHER[views.get(name, '')]}, dtype")
    yield "def run():\n" + textwrap.indent("\n".join(lines), "    ") + "\n"


def _arguments(case: RecordedCase) -> str:
    tags = {
        "tensor": lambda at: Source(f"x{at}"),
        "dtype": lambda name: Source(f"to_tensor({array_source(_zero(name))}, {name!r}, False).dtype"),
    }
    args, kwargs = case.arguments()
    named = [f"{name}={plain.decode(each, tags)!r}" for name, each in kwargs.items()]
    return ", ".join([*(repr(plain.decode(each, tags)) for each in args), *named])


def _zero(dtype: str) -> Array:
    return np.zeros(1, BY_NAME[dtype].numpy)


def _check(finding: Finding, part: str) -> str:
    if finding.output.endswith(AGAIN):
        return (
            "first = run()[0]\n"
            f"ctypes.CDLL(None).mallopt(-6, {OTHER_PERTURB})  # new memory now holds other bytes\n"
            "second = run()[0]\n"
            "print(first, second)\n"
            "assert first.tobytes() == second.tobytes(), 'the same call gave another result'"
        )
    if not finding.test:
        return "run()\nrun()"
    return (
        f"array, dtype = run()\ngot = values_of(array, dtype){part}\nprint(dtype, got)\nassert {finding.test}"
    )
