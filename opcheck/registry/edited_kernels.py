"""The kernels that an edit of compiled code touches, to be held against those that cases dispatched."""

import re
from dataclasses import dataclass

from opcheck.registry.paddle.dispatched import todays_name
from opcheck.registry.python import squash

_GRADIENT = re.compile(r"_(grad|backward)(_data)?$")
_FLAVOUR = re.compile(r"^_?(native|cudnn|miopen)_")


@dataclass(frozen=True)
class EditedKernel:
    """It ran if any of `ops` was dispatched. Where a field is empty or None, anything fits."""

    ops: tuple[str, ...]
    backward: bool | None = None
    devices: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    is_guessed: bool = False
    """It is known by a name alone, and the framework may dispatch it under another."""

    def runs_on(self, device: str) -> bool:
        return not self.devices or device in self.devices

    def is_run_by(self, kernel: str, dtype: str) -> bool:
        name, backward = _GRADIENT.subn("", kernel.rstrip("_"))
        names = {squash(todays_name(name)), squash(_FLAVOUR.sub("", name))}
        return (
            self.backward in (None, bool(backward))
            and (not self.dtypes or dtype in self.dtypes)
            and not names.isdisjoint(map(squash, self.ops))
        )
