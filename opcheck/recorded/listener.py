"""Runs examples in one process of the framework, and reads back the calls that they made."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opcheck.core.errors import BadInput
from opcheck.recorded.calls import MAX_BYTES, Call, read_call
from opcheck.recorded.replayer import Replayer
from opcheck.running.framework import Failed, Framework

MAX_EXAMPLES = 20_000
MAX_EXAMPLE_ELEMENTS = 2**24
# Importing PyTorch's OpInfo database takes several times as long as PyTorch itself.
LISTING_PATIENCE = 10


@dataclass(frozen=True)
class LeftOut:
    name: str
    """Of an example or an API."""
    reason: str


@dataclass(frozen=True)
class Heard:
    calls: tuple[Call, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    problem: str = ""


class Listener:
    """`source` is a word, or the path of the user's script."""

    def __init__(self, framework: Framework, source: str | Path, values: bool) -> None:
        self.framework, self.replayer, self.source = framework, Replayer(framework), source
        self.is_script = isinstance(source, Path)
        self.keeps_values = values or not self.is_script
        self._listening: object = None

    def listen(self) -> list[str]:
        """Install the recorder, and name the examples."""
        source = str(Path(self.source).absolute() if self.is_script else self.source)
        request = {"recorded": "examples", "id": source, "source": source, "values": self.keeps_values}
        try:
            names = self.framework.ask(request, patience=LISTING_PATIENCE)[0].get("examples")
        except Failed as failure:
            raise BadInput(f"Cannot record from {self.source}: {failure}") from failure
        self._listening = self.framework.child
        return [one_line(name) for name in names[:MAX_EXAMPLES]] if isinstance(names, list) else []

    def hear(self, example: str) -> Heard:
        if not self.framework.child or self.framework.child is not self._listening:
            self.listen()
        # A script finds its files from where the user stands. What an example writes is thrown away.
        folder = Path.cwd() if self.is_script else self.framework.folder / "tmp"
        request = {"recorded": "example", "id": example, "folder": str(folder)}
        self.replayer.renew()
        try:
            reply, arrays = self.replayer.ask(request, {}, 4 * MAX_BYTES)
            return self._heard(example, json.loads(arrays["json"].tobytes()), one_line(reply["problem"]))
        except Failed as failure:
            return Heard(problem=one_line(failure))
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return Heard(problem="the framework's process sent no list of calls")

    def _heard(self, example: str, sent: Any, problem: str) -> Heard:
        calls, reasons = [], dict(sent["left_out"])
        for document in sent["calls"]:
            try:
                call = read_call(document | {"example": example})
            except ValueError as error:
                reasons[document["api"]] = error
                continue
            if self.is_script or call.elements <= MAX_EXAMPLE_ELEMENTS:
                calls.append(call)
            else:
                reasons[call.api] = "its example is too large"
        left_out = tuple(LeftOut(one_line(api), one_line(why)) for api, why in reasons.items())
        return Heard(tuple(calls), left_out, problem)


def one_line(text: object) -> str:
    return "".join(filter(str.isprintable, str(text)[:300]))
