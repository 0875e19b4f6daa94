"""Runs examples in a framework, and keeps a few of each API's calls."""

import json
import math
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import TextIO, TypeVar

import numpy as np

from opcheck.core.errors import BadInput
from opcheck.core.expectation import Finding
from opcheck.core.report import Status
from opcheck.recorded.agreement import Rounding, agreement
from opcheck.recorded.calls import MAX_BYTES, Call, Tensor, by_api, read_call
from opcheck.recorded.cases import Recorded, RecordedCase
from opcheck.recorded.replayer import Replayer
from opcheck.recorded.variety import by_variety
from opcheck.running.framework import Failed, Framework, open_framework
from opcheck.running.launch import Launch

SOURCES = ("docs", "opinfo")
CALLS_AN_API = 4
CALLS_TRIED = 12
HANDY_ELEMENTS = 2**12
SHRUNK_SIZE = 8
MAX_EXAMPLE_ELEMENTS = 2**24
MAX_EXAMPLES = 20_000
# Importing PyTorch's OpInfo database takes several times as long as PyTorch itself.
LISTING_PATIENCE = 10

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class LeftOut:
    name: str
    """Of an example or an API."""
    reason: str


@dataclass(frozen=True)
class Recording:
    """`examples` names all that were run, and `left_out` the examples and APIs that gave no call."""

    calls: tuple[Call, ...]
    examples: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    framework_version: str = ""


@dataclass(frozen=True)
class Heard:
    calls: tuple[Call, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    problem: str = ""


def record(
    launch: Launch,
    source: str | Path,
    *,
    values: bool = False,
    known: Collection[str] = (),
    jobs: int = 1,
    log: TextIO | None = None,
    on_progress: Callable[[str], None] = lambda name: None,
    stop: threading.Event | None = None,
) -> Recording:
    """`source` is one of SOURCES, or the user's script or tests, whose `values` are kept on request.

    The examples and APIs that are `known` are passed over. Raises BadInput, ImportFailed or Stopped.
    """
    if isinstance(source, Path) and not source.exists():
        raise BadInput(f"{source} is neither {' nor '.join(SOURCES)}, nor a script or a folder of tests.")
    stop = stop or threading.Event()
    with ExitStack() as stack:
        frameworks = [
            stack.enter_context(open_framework(replace(launch, mode="eager"), log, stop))
            for _ in range(1 if isinstance(source, Path) else jobs)
        ]
        if not frameworks[0].adapter.namespaces:
            raise BadInput(f'{launch.target} names nothing to record: add RECORD = ("its.module",).')

        def spread(work: Callable[["Listener", Item], Result], items: Sequence[Item]) -> list[Result]:
            idle = SimpleQueue[Listener]()
            for each in frameworks:
                idle.put(listeners[each])

            def one(item: Item) -> Result:
                listener = idle.get()
                try:
                    on_progress(item if isinstance(item, str) else "")
                    return work(listener, item)
                finally:
                    idle.put(listener)

            pool = ThreadPoolExecutor(len(frameworks))
            try:
                return list(pool.map(one, items))
            finally:
                pool.shutdown(cancel_futures=True)

        listeners = {each: Listener(each, source, values) for each in frameworks}
        names = [name for name in listeners[frameworks[0]].listen() if name not in known]
        heard = dict(zip(names, spread(Listener.hear, names), strict=True))
        for each in frameworks:
            each.close()  # the calls are tried in a process with no recorder in it
        candidates = by_api(call for each in heard.values() for call in each.calls if call.api not in known)
        apis = sorted(candidates)
        tried = dict(zip(apis, spread(lambda each, api: each.choose(candidates[api]), apis), strict=True))
    calls = tuple(call for each in tried.values() for call in each.calls)
    left_out = _left_out(heard, tried, {call.api for call in calls} | set(known))
    return Recording(calls, tuple(names), tuple(left_out), frameworks[0].version)


class Listener:
    """One process of the framework."""

    def __init__(self, framework: Framework, source: str | Path, values: bool) -> None:
        self.framework, self.replayer, self.source = framework, Replayer(framework), source
        self.keeps_values = values or not isinstance(source, Path)
        self._listening: object = None

    def listen(self) -> list[str]:
        """Install the recorder, and name the examples."""
        source = str(self.source.absolute()) if isinstance(self.source, Path) else self.source
        request = {"recorded": "examples", "id": source, "source": source, "values": self.keeps_values}
        try:
            names = self.framework.ask(request, patience=LISTING_PATIENCE)[0].get("examples")
        except Failed as failure:
            raise BadInput(f"Cannot record from {self.source}: {failure}") from failure
        self._listening = self.framework.child
        return [_line(name) for name in names[:MAX_EXAMPLES]] if isinstance(names, list) else []

    def hear(self, example: str) -> Heard:
        if not self.framework.child or self.framework.child is not self._listening:
            self.listen()
        # A script finds its files from where the user stands. What an example writes is thrown away.
        folder = Path.cwd() if isinstance(self.source, Path) else self.framework.folder / "tmp"
        self.replayer.renew()
        try:
            reply, arrays = self.replayer.ask(
                {"recorded": "example", "id": example, "folder": str(folder)}, {}, 4 * MAX_BYTES
            )
            sent = json.loads(arrays["json"].tobytes())
            calls, left_out = [], [LeftOut(_line(api), _line(why)) for api, why in sent["left_out"].items()]
            for document in sent["calls"]:
                try:
                    call = read_call(document | {"example": example})
                    if call.elements > MAX_EXAMPLE_ELEMENTS and not isinstance(self.source, Path):
                        raise ValueError("its example is too large")
                    calls.append(call)
                except ValueError as error:
                    left_out.append(LeftOut(_line(document["api"]), str(error)))
        except Failed as failure:
            return Heard(problem=_line(failure))
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return Heard(problem="the framework's process sent no list of calls")
        return Heard(tuple(calls), tuple(left_out), _line(reply.get("problem", "")))

    def choose(self, candidates: Sequence[Call]) -> Heard:
        """Of one API, the first few that can be made again."""
        kept: list[Call] = []
        problem = ""
        self.replayer.renew()
        for call in islice(by_variety(candidates), CALLS_TRIED):
            try:
                kept.append(self._replayed(call if isinstance(self.source, Path) else self._shrunk(call)))
            except Failed as failure:
                problem = problem or f"its call cannot be made again: {_line(failure)}"
            if len(kept) == CALLS_AN_API:
                break
        # One that works here leads.
        return Heard(tuple(sorted(kept, key=lambda call: not call.returns)), problem=problem)

    def _shrunk(self, call: Call) -> Call:
        """An example's large sizes say nothing of real use, and would make every run slow."""
        # Indices would point past a smaller tensor, which not every op notices.
        if any("int" in each.dtype and math.prod(each.shape) > 1 for each in call.tensors):
            return call
        fixed = {size for each in call.tensors if not each.range for size in each.shape}
        for size in sorted({size for each in call.tensors for size in each.shape} - fixed, reverse=True):
            if call.elements > HANDY_ELEMENTS and size > SHRUNK_SIZE:
                smaller = replace(call, tensors=tuple(_with_size(each, size) for each in call.tensors))
                with suppress(Failed):
                    call = smaller if self._replayed(smaller).returns else call
        return call

    def _replayed(self, call: Call) -> Call:
        recorded = Recorded(call)
        case = RecordedCase(recorded, recorded.lead)
        arrays = case.arrays()
        try:
            first, second = (self.replayer.call(case, arrays, must_work=True) for _ in range(2))
        except Failed as failure:
            if failure.finding.status is Status.UNSUPPORTED:
                return call
            raise
        if not first:
            raise Failed(Finding(Status.UNSUPPORTED, "it returns no tensor"))
        with np.errstate(all="ignore"):
            is_random = agreement(second, first, Rounding(recorded.lead.arithmetic, 2**20)).status.fails
        return replace(call, returns=tuple(each.dtype.name for each in first.values()), random=is_random)


def _with_size(tensor: Tensor, size: int) -> Tensor:
    return replace(tensor, shape=tuple(SHRUNK_SIZE if each == size else each for each in tensor.shape))


def _left_out(heard: dict[str, Heard], tried: dict[str, Heard], kept: Collection[str]) -> Iterator[LeftOut]:
    reasons = {each.name: each.reason for example in heard.values() for each in example.left_out}
    reasons |= {api: each.problem for api, each in tried.items()}
    for name, example in heard.items():
        if example.problem and name not in kept:
            reasons[name] = f"the example failed: {example.problem}"
        elif not any(call.api in kept for call in example.calls):
            reasons.setdefault(name, "the example calls no tensor function")
    return (LeftOut(name, reason) for name, reason in sorted(reasons.items()) if name not in kept)


def _line(text: object) -> str:
    return "".join(filter(str.isprintable, str(text)[:300]))
