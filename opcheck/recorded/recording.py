"""Runs examples in a framework, and keeps a few of each API's calls."""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from typing import TextIO

from opcheck.core.errors import BadInput
from opcheck.recorded.calls import Call, by_api
from opcheck.recorded.choosing import choose
from opcheck.recorded.listener import Heard, LeftOut, Listener
from opcheck.running.framework import open_framework
from opcheck.running.launch import Launch

SOURCES = ("docs", "opinfo")


@dataclass(frozen=True)
class Recording:
    """`examples` names all that were run, and `left_out` the examples and APIs that gave no call."""

    calls: tuple[Call, ...]
    examples: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    framework_version: str = ""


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

        listeners = [Listener(each, source, values) for each in frameworks]
        names = [name for name in listeners[0].listen() if name not in known]
        heard = _spread(listeners, Listener.hear, names, on_progress, stop)
        for each in frameworks:
            each.close()  # the calls are tried in a process with no recorder in it
        candidates = by_api(call for each in heard.values() for call in each.calls if call.api not in known)

        def try_calls(listener: Listener, api: str) -> Heard:
            return choose(listener.replayer, candidates[api], keeps_shapes=listener.is_script)

        tried = _spread(listeners, try_calls, sorted(candidates), on_progress, stop)
    calls = tuple(call for each in tried.values() for call in each.calls)
    left_out = _left_out(heard, tried, {call.api for call in calls} | set(known))
    return Recording(calls, tuple(names), tuple(left_out), frameworks[0].version)


def _spread(
    listeners: Sequence[Listener],
    work: Callable[[Listener, str], Heard],
    names: Sequence[str],
    on_progress: Callable[[str], None],
    stop: threading.Event,
) -> dict[str, Heard]:
    idle = SimpleQueue[Listener]()
    for each in listeners:
        idle.put(each)

    def one(name: str) -> Heard:
        listener = idle.get()
        try:
            on_progress(name)
            return work(listener, name)
        finally:
            idle.put(listener)

    with ThreadPoolExecutor(len(listeners)) as pool:
        try:
            return dict(zip(names, pool.map(one, names), strict=True))
        except KeyboardInterrupt:
            stop.set()  # or the pool would wait for a long script
            raise


def _left_out(heard: dict[str, Heard], tried: dict[str, Heard], kept: Collection[str]) -> Iterator[LeftOut]:
    reasons = {each.name: each.reason for example in heard.values() for each in example.left_out}
    reasons |= {api: each.problem for api, each in tried.items()}
    for name, example in heard.items():
        if example.problem and name not in kept:
            reasons[name] = f"the example failed: {example.problem}"
        elif not any(call.api in kept for call in example.calls):
            reasons.setdefault(name, "the example calls no tensor function")
    return (LeftOut(name, reason) for name, reason in sorted(reasons.items()) if name not in kept)
