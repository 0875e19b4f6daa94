"""What a runner and the server say to each other over HTTP."""

import re
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from opcheck.core.selection import Selection
from opcheck.core.timing import Timing
from opcheck.core.trace import Watch
from runner.redaction import secrets_in

ROUTE = "runner/v1/"
ANY_REPOSITORY = "*"
SANDBOXED = " sandboxed"
"""The end of such a platform's name."""
UNREADABLE = "the server cannot read its files"
"""In the problem of a run whose files were refused, from a runner of any release."""
LOG_LIMIT = 1_000_000
"""Characters. A longer log loses its middle."""
MOST_NAMES = 40_000
"""Of a recording's examples and APIs."""

Label = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,31}$")]
Line = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,200}$")]
Word = Annotated[str, Field(pattern=r"^[!-~]{1,64}$")]
ObjectId = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
OpName = Annotated[str, Field(pattern=r"^[!-~]{1,200}$")]
Printable = Annotated[str, Field(pattern=r"^[^\x00-\x1f]*$", max_length=400)]
OpDigests = Annotated[dict[OpName, Word], Field(max_length=20_000)]
"""By op, a digest of all in the suite, the adapter and the op file that can decide its results."""


class Message(BaseModel, frozen=True):
    """Unknown keys are ignored, so that runners and the server can be upgraded one at a time."""


class Device(Message, frozen=True):
    name: Line
    architecture: Word
    memory: int = 0
    selector: Annotated[str, Field(pattern=r"^[ -~]{0,200}$")] = ""
    """What makes this the only GPU that a process sees."""


class Profile(Message, frozen=True):
    """What a runner offers."""

    backend: Label
    devices: Annotated[list[Device], Field(min_length=1, max_length=256)]
    slots: Annotated[int, Field(ge=1, le=256)]
    environments: Annotated[dict[Line, Word], Field(max_length=256)]
    """Interpreter fingerprints, by repository name or `ANY_REPOSITORY`."""
    suite: Word
    sandboxed: bool = False
    fault: Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")] = ""
    """Why it is out of service."""
    tiers: Annotated[list[Word], Field(max_length=32)] = ["quick", "full", "large"]
    """Those that it can run. A runner that does not say is of a release that had these."""
    ops_files: bool = False
    """It runs a recipe's op file. A runner that does not say would ignore one."""
    fuzzes: bool = False
    """It takes a job's `fuzzing`. A runner that does not say would run the selection in its place."""
    records: bool = False
    """It takes a job's `recording`. A runner that does not say runs no recorded call either, on any side."""
    traces: bool = False
    """It takes a job's `watch`."""

    def platforms(self, repository: str) -> list[str]:
        environment = self.environments.get(repository) or self.environments.get(ANY_REPOSITORY)
        if environment is None:
            return []
        return sorted({self.platform(device.architecture, environment) for device in self.devices})

    def platform(self, architecture: str, environment: str) -> str:
        """Results are comparable, and reusable, only within one platform."""
        return (
            f"{self.backend} {architecture} env-{environment} suite-{self.suite}{SANDBOXED * self.sandboxed}"
        )


def without_suite(platform: str) -> str:
    return re.sub(rf" suite-\S+(?=({SANDBOXED})?$)", "", platform)


class Welcome(Message, frozen=True):
    name: str
    broker_url: str
    heartbeat_seconds: float
    work_waiting: bool


class Claim(Message, frozen=True):
    architecture: Word


class Recipe(Message, frozen=True):
    """How to get the framework at a commit and call it. It comes from the settings, never from the commit."""

    backend: Label
    target: str = ""
    adapter: str = ""
    """The text of an adapter file, in place of a built-in target."""
    mode: str = "eager"
    import_from: str = "."
    build: str = ""
    build_timeout: float = 6 * 3600
    wheel: str = ""
    requirements: list[str] = []
    upload: bool = False
    """No runner is involved: the repository's own CI sends the reports."""
    env: dict[str, str] = {}
    case_timeout: float = 60
    run_timeout: float = 3600
    memory_limit: int | None = None
    sanitize: bool = False
    ops_file: str = ""
    """The text of an op file. Only a runner executes it."""
    finds: list[str] = []
    """The repository's drawn cases. A runner leaves out any that it cannot make, on both sides alike."""
    calls: str = ""
    """The digest of the recording whose calls are cases too. The run's lease gives its text."""

    @property
    def secrets(self) -> set[str]:
        return secrets_in(self.env, self.wheel, self.build, *self.requirements)


class Revision(Message, frozen=True):
    commit: ObjectId
    tree: ObjectId
    merged: bool = False
    """Only merged code may write to what later runs use."""


class Fuzzing(Message, frozen=True):
    seconds: float
    seed: int
    known: list[str] = []
    """Earlier finds, whose causes are no news."""


class Examples(Message, frozen=True):
    source: Word
    known: list[str] = []
    """The examples and APIs to pass over."""


class Job(Message, frozen=True):
    lease: UUID
    lease_seconds: float
    repository: str
    revision: Revision
    against: Revision | None = None
    """Where set, the job is to time the two, and no case is judged."""
    recipe: Recipe
    selection: Selection
    reuses_ops: bool = False
    """The server may hold results for some of its ops. One that does not say has no call to ask with."""
    fuzzing: Fuzzing | None = None
    """Where set, the job is to draw cases for the selection's ops, and to report the finds."""
    recording: Examples | None = None
    """Where set, the job is to record these, and no case is judged."""
    new_apis: Examples | None = None
    """Where set, these are recorded after the cases, and their calls are run."""
    watch: Watch | None = None
    """Where set, the report is to say which cases reached this."""


class Progress(Message, frozen=True):
    done: Annotated[int, Field(ge=0, lt=2**31)] = 0
    total: Annotated[int, Field(ge=0, lt=2**31)] = 0


class WantedFiles(Message, frozen=True):
    tree: ObjectId
    blobs: list[ObjectId] = []


class FoundWheel(Message, frozen=True):
    digest: ObjectId


class OwnOps(Message, frozen=True):
    digests: OpDigests


class Ending(StrEnum):
    DONE = "done"
    """There is a report, though it may only say that the framework did not import."""
    FAILED = "failed"
    """This commit cannot be run, and trying again would not help."""
    BROKEN = "broken"
    """The runner or the settings are at fault; it says nothing about the commit."""
    LOST = "lost"
    """The runner gave the run up, and another may take it."""
    NOT_YET = "not_yet"
    """The commit's wheel is not there. The attempt goes back to the queue for a while."""


class Recorded(Message, frozen=True):
    calls: str = ""
    examples: Annotated[list[Printable], Field(max_length=MOST_NAMES)] = []
    left_out: Annotated[dict[Printable, Printable], Field(max_length=MOST_NAMES)] = {}
    """By example or API, why it gave no call."""
    report: str = ""
    """Of new APIs, their cases."""
    problem: Annotated[str, Field(max_length=2000)] = ""


class Outcome(Message, frozen=True, allow_inf_nan=False):
    ending: Ending
    report: str = ""
    timings: Annotated[list[Timing], Field(max_length=10_000)] = []
    problem: Annotated[str, Field(max_length=2000)] = ""
    log: Annotated[str, Field(max_length=2 * LOG_LIMIT)] = ""
    digests: OpDigests = {}
    """Without them, the report serves no other run."""
    recorded: Recorded | None = None
