"""The framework in opcheck's own harness, with an adapter that can be replaced while it runs."""

import inspect
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from opcheck.core.case import Case
from opcheck.core.dtypes import Array
from opcheck.core.expectation import Finding
from opcheck.registry.python import squash
from opcheck.running.child import Child
from opcheck.running.framework import Failed, Framework, open_framework
from opcheck.running.launch import Launch
from opcheck.running.session import examine
from opwatch.starter import survey

_LOADER = """
ALL_ARGUMENTS = True
to_tensor = to_numpy = None


def op_load(source):
    for name in [name for name in globals() if name != "op_load" and not name.startswith("__")]:
        del globals()[name]
    exec(source, globals())
    return {}
"""
_REPLY_BYTES = 2**20


@dataclass(frozen=True)
class Callee:
    path: str
    """A function's dotted name, or a method's own."""
    module: str
    """To import for it. Empty for a method."""
    parameters: list[str]
    takes_anything: bool = False
    """It has `*args` and `**kwargs`, or no signature that can be read."""

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def is_operator(self) -> bool:
        return self.path.startswith("__")

    @property
    def squashed(self) -> str:
        return squash(self.name)


class Probe:
    """A guess that crashes or hangs the framework costs a new process, and nothing else."""

    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        self._loaded: tuple[Child | None, str] = (None, "")

    def examine(self, adapter: str, case: Case) -> Finding:
        try:
            self._load(adapter)
        except Failed as failure:
            return failure.finding
        return examine(self._framework, case)[0]

    def through(self, adapter: str, expression: str, array: Array) -> Array | None:
        """What comes back when `array` is made the tensor `tensor`. None if that raises."""
        try:
            self._load(f"{adapter}\n\ndef op_through(tensor):\n    return {expression}\n")
            return self._call("through", {}, {"tensor": array}).get("out")
        except Failed:
            return None

    def survey(self, adapter: str, question: str) -> Any:
        """The value of `question`, in which `survey` is that module. Raises Failed."""
        source = inspect.getsource(survey)
        making = f"import types\nsurvey = types.ModuleType('survey')\nexec({source!r}, vars(survey))"
        self._load(f"{adapter}\n{making}\nsurvey.answer({question})\n")
        return json.loads((self._framework.folder / "answer.json").read_text("utf-8"))

    def _load(self, source: str) -> None:
        if self._loaded != (self._framework.child, source):
            self._loaded = (None, "")
            self._call("load", {"source": source}, {})
            self._loaded = (self._framework.child, source)

    def _call(self, op: str, attributes: Mapping[str, Any], arrays: Mapping[str, Array]) -> dict[str, Array]:
        request = {"id": op, "op": op, "attributes": attributes, "views": dict.fromkeys(arrays, "")}
        unused = dict.fromkeys(("absent", "lists", "differentiated", "twice", "reread"), ())
        return self._framework.ask({**request, **unused, "outputs": ["out"]}, arrays, _REPLY_BYTES)[1]


@contextmanager
def open_probe(launch: Launch, package: str, folder: Path) -> Iterator[Probe]:
    """Raises ImportFailed."""
    loader = folder / "loader.py"
    loader.write_text(f"FRAMEWORK = {package!r}\n{_LOADER}", "utf-8")
    with open_framework(replace(launch, target=str(loader))) as framework:
        yield Probe(framework)
