"""A tensor library with gradients and docstrings, to which each test adds functions."""

import sys
import textwrap

from opcheck.core.selection import Selection
from opcheck.recorded import calls
from opcheck.recorded.recording import record
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite

CORE = """
import ctypes, os, signal, time
import numpy as np
from os import system

np.seterr(all="ignore")

class Tensor:
    def __init__(self, data, *pullbacks):
        self.data, self.pullbacks = np.asarray(data), pullbacks
        self.shape, self.dtype = self.data.shape, self.data.dtype

def _ramp(*shape):
    return Tensor((np.sin(np.arange(np.prod(shape)) + 1) * 2).astype("float32").reshape(shape))

def _map(x, value, slope=0):
    return Tensor(np.asarray(value).astype(x.dtype), (x, lambda upstream: upstream * slope))

def _gradient(of, upstream, leaf):
    if of is leaf:
        return upstream
    found = [_gradient(parent, pull(upstream), leaf) for parent, pull in of.pullbacks]
    found = [each for each in found if each is not None]
    return sum(found) if found else None
"""
ADAPTER = """
import numpy as np
import lib

FRAMEWORK = "lib"
RECORD = ("lib",)

def to_tensor(array, dtype, requires_grad):
    if dtype == "bfloat16":
        raise NotImplementedError("no bfloat16")
    return lib.Tensor(array)

def to_numpy(tensor):
    return tensor.data

def gradients(output, upstream, inputs):
    found = [lib._gradient(output, upstream.data, leaf) for leaf in inputs]
    return [None if each is None else lib.Tensor(each.astype(x.dtype)) for each, x in zip(found, inputs)]

def transposed(x):
    return lib.Tensor(x.data.T, (x, lambda upstream: upstream.T))

def sliced(x):
    def pull(upstream):
        whole = np.zeros_like(x.data)
        whole[..., 1::2] = upstream
        return whole
    return lib.Tensor(x.data[..., 1::2], (x, pull))
"""


def function(name, body, example="_ramp(3, 4)", parameters="x"):
    """Its docstring calls it on `example`."""
    body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return f'def {name}({parameters}):\n    """\n    >>> {name}({example})\n    """\n{body}\n\n'


def create_library(folder, code, adapter="", **settings):
    (folder / "checkout").mkdir(parents=True, exist_ok=True)
    (folder / "checkout/lib.py").write_text(CORE + code)
    (folder / "adapter.py").write_text(ADAPTER + adapter)
    settings = {"calls_file": folder / "calls.jsonl"} | settings
    return Launch(str(folder / "adapter.py"), sys.executable, paths=(folder / "checkout",), **settings)


def record_docs(launch, **options):
    recording = record(launch, "docs", **options)
    launch.calls_file.write_text(calls.dumps(recording.calls))
    return recording


def replay(launch, **options):
    apis = tuple(calls.by_api(calls.load(launch.calls_file)))
    return run_suite(launch, Selection(ops=apis), **options)
