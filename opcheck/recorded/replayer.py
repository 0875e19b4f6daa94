"""Makes recorded calls in a framework's process."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from opcheck.core.dtypes import Array
from opcheck.recorded.cases import LARGE, RecordedCase
from opcheck.running.framework import Failed, Framework
from opcheck.running.launch import MALLOC_PERTURB

Arrays = dict[str, Array]
# With this, new memory holds 0x7F: a huge positive number, where the usual filling is a huge negative one.
OTHER_PERTURB = 0x80
# Judging a result takes some twenty times its size.
MAX_RESULT_BYTES = 2**27
HAZARD_PATIENCE = 1 / 6


class Replayer:
    """`on_cpu` opens the same framework on the CPU in eager mode, where `framework` is not that already."""

    def __init__(self, framework: Framework, on_cpu: Callable[[], Framework] | None = None) -> None:
        self.framework, self._on_cpu = framework, on_cpu
        self._reference: Replayer | None = None
        self._forks = self.is_used = False
        self._child: object = None
        self.spoilt_by = ""

    @property
    def reference(self) -> "Replayer":
        if self._on_cpu and not self._reference:
            self._reference = Replayer(self._on_cpu())
        return self._reference or self

    def renew(self) -> bool:
        """Go on in a process that has made no call, where a fork makes that cheap. Whether it is another."""
        was_used, self.is_used = self.is_used and self._forks, False
        self.spoilt_by = ""
        if was_used and self.framework.child is self._child:
            with suppress(Failed):
                self.framework.ask({"recorded": "renew", "id": "A new fork"})
        return was_used

    def call(
        self,
        case: RecordedCase,
        arrays: Arrays,
        *,
        seed: int = 0,
        again: bool = False,
        must_work: bool = False,
    ) -> Arrays:
        """`again`, new memory is filled otherwise, and the inputs are read back. Raises Failed."""
        args, kwargs = case.arguments()
        limit = min(2**24 + 256 * sum(map(math.prod, case.shapes)), MAX_RESULT_BYTES)
        request = {
            "recorded": "replay",
            "id": case.id,
            "api": case.call.api,
            "args": args,
            "kwargs": kwargs,
            "layouts": {f"x{at}": each.layout for at, each in enumerate(case.call.tensors)},
            "view": case.variation.view,
            "differentiated": case.differentiated,
            "seed": seed,
            "poison": OTHER_PERTURB if again else MALLOC_PERTURB,
            "reread": again,
            "must_work": must_work,
            "limit": limit,
        }
        # Some ops never return from a NaN, and a whole limit for each would be most of a run.
        is_quick = self._forks and self.framework.launch.mode == "eager" and case.call.elements <= LARGE
        return self.ask(
            request, arrays, 2 * limit, HAZARD_PATIENCE if case.variation.hazard and is_quick else 1
        )[1]

    def ask(
        self, request: dict[str, Any], arrays: Arrays, limit: int, patience: float = 1
    ) -> tuple[dict[str, Any], Arrays]:
        if self.framework.has_run_ops:
            self.framework.close()  # what declared ops left in its heap must not be in every fork
        if not self.framework.child or self.framework.child is not self._child:
            self._forks = bool(self.framework.ask({"recorded": "renew", "id": "A new fork"})[0].get("forks"))
            self._child = self.framework.child
        self.is_used = True
        return self.framework.ask(request, arrays, limit, patience)
