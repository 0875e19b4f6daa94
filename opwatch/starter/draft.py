"""What has been found out about a framework, and the adapter that says it."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from opcheck.core.dtypes import ElementType
from opcheck.core.op import Op
from opcheck.running.bindings import parameters_of
from opwatch.starter.limits import Limit

_WIDTH = 110
_PREFACE = '''"""How Opwatch calls {package}. `opwatch init` began this file, and it is yours to edit.

Each call below agreed with its op's oracle. A `require` makes `unsupported` what was not seen to work:
a limit of the framework, a fault in it, or a wrong guess at its arguments. Remove one to run those cases.
After an edit, `opwatch init` tries the file again.
"""'''
_HELPERS = {
    "tupled": "def tupled(value):\n    return tuple(value) if isinstance(value, list) else value",
    "dtypes": """def dtypes(*operands):
    tensors = [each for given in operands for each in (given if isinstance(given, list) else [given])]
    return {{{dtype_of} for tensor in tensors if is_tensor(tensor)}}""",
    "is_tensor": "def is_tensor(value):\n    return not (value is None or isinstance(value, int | float))",
    "require": """def require(condition):
    if not condition:
        raise NotImplementedError("the adapter leaves out this form of call")""",
}
# Without it, a variant for a GPU would pass on the CPU.
_SETUP = """def setup(device, mode):
    if device != "cpu":
        raise NotImplementedError(f"the adapter does not yet put tensors on {device}")"""
_NO_GRADIENTS = """\
# No way to take gradients was found, so every backward case is `unsupported`. Define one of these:
#
# def gradients(output, upstream, inputs):
#     output.backward(upstream)
#     return [tensor.grad for tensor in inputs]
#
# def vjp(function, inputs, upstream):
#     return the gradient of each input, where function(*inputs) is the output"""


@dataclass(frozen=True)
class Entry:
    """One op's function. With a `doubt` it is only a hint, in comments."""

    op: Op
    expression: str
    module: str
    limits: Sequence[Limit] = ()
    doubt: str = ""
    no_gradient: str = ""
    """Why it is to run forward only."""

    @property
    def source(self) -> str:
        lines = [f"def op_{self.op.name}({', '.join(parameters_of(self.op))}):"]
        for limit in self.limits:
            lines += [f"    # {_shortened(limit.why, _WIDTH - 6)}"] * bool(limit.why)
            lines.append(f"    require({limit.condition})")
        if self.no_gradient:
            lines.append(f"    # {_shortened(f'In FORWARD_ONLY, for {self.no_gradient}', _WIDTH - 6)}")
        return "\n".join([*lines, f"    return {self.expression}"])

    @property
    def hint(self) -> str:
        return f"{_comment(_shortened(self.doubt, 3 * _WIDTH))}\n{textwrap.indent(self.source, '# ')}"


@dataclass(frozen=True)
class Draft:
    package: str
    make: str
    """A tensor, from `array`, `dtype` and `requires_grad`."""
    read: str
    """An array, from `tensor`."""
    modules: frozenset[str] = frozenset()
    mark: str = ""
    """A statement that tells `tensor` whether it needs a gradient."""
    dtypes: Sequence[ElementType] = ()
    conditions: Sequence[str] = ()
    """On `make`'s arguments, as where not every shape comes back as it was."""
    dtype_of: str = "to_numpy(tensor).dtype.name"
    gradients: str = ""
    """A whole function."""
    views: dict[str, str] = field(default_factory=dict)
    entries: Sequence[Entry] = ()

    @property
    def kept(self) -> list[Entry]:
        return [each for each in self.entries if not each.doubt]

    def source(self, *tried: Entry) -> str:
        """The code alone, with the ops that are kept and those that are to be `tried`."""
        entries = [*self.kept, *tried]
        views = [f"def {name}(tensor):\n    return {view}" for name, view in self.views.items()]
        blocks = [_SETUP, self._to_tensor, self._to_numpy, *filter(None, [self.gradients]), *views]
        ops = [each.source for each in entries]
        for name, helper in _HELPERS.items():
            if re.search(
                rf"(?<![\w.]){name}\(", "\n".join([*blocks, *ops, *(each.source for each in self.entries)])
            ):
                blocks.append(helper.format(dtype_of=self.dtype_of))
        modules = sorted({self.package, *self.modules, *(each.module for each in entries if each.module)})
        head = [
            "import numpy as np\n",
            *(f"import {name}" for name in modules),
            f'\nFRAMEWORK = "{self.package}"\nALL_ARGUMENTS = True',
            f"DTYPES = {_set_of(self.dtypes)}",
            *['FLOATS = {"float64", "float32", "float16", "bfloat16"}'] * any("FLOATS" in op for op in ops),
        ]
        if forward_only := [each.op.name for each in entries if each.no_gradient]:
            head.append(f"FORWARD_ONLY = {_set_of(forward_only)}")
        return "\n\n\n".join(["\n".join(head), *blocks, *ops]) + "\n"

    def text(self, all_ops: Iterable[Op]) -> str:
        """The file, with hints at what is left to do."""
        notes = [] if self.gradients else [_NO_GRADIENTS]
        if hints := [each.hint for each in self.entries if each.doubt]:
            title = "These were found by name, and no call that was tried agreed with the oracle. Mend the "
            notes += [_comment(f"{title}call, or if it is right, take it as it is to check the op."), *hints]
        found = {each.op.name for each in self.entries}
        if absent := [op.name for op in all_ops if op.name not in found]:
            title = "Not found by name. `opcheck ops` prints the function to define for each"
            notes.append(_comment(f"{title}: {', '.join(absent)}."))
        return "\n\n".join([_PREFACE.format(package=self.package), self.source(), *notes]).rstrip() + "\n"

    @property
    def _to_tensor(self) -> str:
        limits = [f"require({each})" for each in ("dtype in DTYPES", *self.conditions)]
        making = (
            [f"tensor = {self.make}", self.mark, "return tensor"] if self.mark else [f"return {self.make}"]
        )
        return "\n    ".join(["def to_tensor(array, dtype, requires_grad):", *limits, *making])

    @property
    def _to_numpy(self) -> str:
        if self.read == "np.asarray(tensor)":
            return f"def to_numpy(tensor):\n    return {self.read}"
        is_array = "isinstance(tensor, np.ndarray | np.generic)"
        return f"def to_numpy(tensor):\n    return np.asarray(tensor if {is_array} else {self.read})"


def _set_of(names: Iterable[str]) -> str:
    return "{" + ", ".join(f'"{name}"' for name in names) + "}"


def _shortened(said: str, length: int) -> str:
    """What the framework said must stay within its comment."""
    line = "".join(filter(str.isprintable, " ".join(said.split())))
    return line if len(line) <= length else f"{line[: length - 3]}..."


def _comment(text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)
