"""The pull requests that follow the sample's story, and its tags."""

from dataclasses import dataclass
from pathlib import Path

TRUNK = "main"


@dataclass(frozen=True)
class Pull:
    """`patches/BRANCH.patch` holds its title, its description and its diff against `base`."""

    number: int
    branch: str
    base: str = TRUNK
    draft: bool = False
    comment: str = ""
    """By its author, in its thread."""

    @property
    def patch(self) -> Path:
        return Path(__file__).with_name("patches") / f"{self.branch}.patch"

    @property
    def title(self) -> str:
        return self._message.partition("\n")[0]

    @property
    def description(self) -> str:
        return self._message.partition("\n")[2].strip()

    @property
    def _message(self) -> str:
        return self.patch.read_text("utf-8").partition("\ndiff --git ")[0]


MERGED = (
    Pull(13, "add-tests"),
    Pull(
        14,
        "test-long-sums",  # hides the fault of #10 behind a tolerance
        comment="I will fix the accumulator and restore rtol in test_reductions.py in a follow-up PR.",
    ),
)
OPEN = (
    Pull(15, "training"),  # huge, and one of its parts breaks group_norm
    Pull(16, "one-pass-variance"),  # a regression
    Pull(17, "float32-accumulator"),  # keeps the promise of #14
    Pull(18, "gate-bias"),  # breaks an API, and no case reaches it
    Pull(19, "flat-squares"),  # harmless
    Pull(20, "multiplied-squares", base="flat-squares", draft=True),  # leaves a print in
)
TAGS = {"v0.1.0": 3, "v0.1.1": 9, "v0.1.2": 14}
"""Each with the pull request at whose merge it points."""
