"""How fast an op is at a change's base and head. Free of NumPy, so that a server can read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    """`noise` is the share by which the head's time may exceed the base's by chance: 0.05 is 5%.

    `reference_seconds` is the reference kernel's time on the same device, where there is one.
    """

    id: str
    base_seconds: float
    head_seconds: float
    noise: float
    reference_seconds: float | None = None

    @property
    def slowed(self) -> bool:
        return self.head_seconds > self.base_seconds * (1 + self.noise)

    @property
    def share_of_reference(self) -> float | None:
        """The head's speed over the reference's: 0.5 is half as fast."""
        if self.reference_seconds is None or not self.head_seconds:
            return None
        return self.reference_seconds / self.head_seconds
