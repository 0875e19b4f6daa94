"""A repository's settings: a preset, with the admin's TOML laid over it."""

import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator

from dashboard.config_mistakes import first_mistake
from dashboard.toml_lines import Key, line_of, longest_dotted_key
from dashboard.triage_config import Triage
from opcheck.core.errors import BadInput
from opcheck.core.selection import Selection, Tier
from opcheck.running.adapter import read_adapter
from opcheck.targets import TARGETS
from runner.protocol import Label, OpName, Recipe

PRESETS = ("custom", "paddle", "pytorch", "sample", "tinygrad")
SIZE_LIMIT = 1 << 20
"""Bytes, for the overrides, for an adapter file and for an op file."""
MOST_KEY_PARTS = 32
"""tomllib's time and memory grow with the square of this."""

Validated = TypeVar("Validated", bound=BaseModel)
Seconds = Annotated[float, Field(gt=0, le=7 * 86400)]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


@cache
def built_in_ops(tier: Tier = Tier.QUICK) -> frozenset[str]:
    """Those of this server's opcheck that have cases in `tier`. An op file may add more."""
    from opcheck.ops import OPS  # these load NumPy, which most commands never need
    from opcheck.suite import select

    ops = (case.op for case in select(Selection(tier))) if tier.in_slabs else OPS
    return frozenset(op.name for op in ops)


@cache
def _can_be_recorded(target: str) -> bool:
    return bool(target and read_adapter(target).namespaces)


class Table(BaseModel, frozen=True, extra="forbid"):
    pass


class Variant(Table, frozen=True):
    """Any of these keys may also stand at the top level, as the default for every variant."""

    enabled: bool = True
    """False stops running this variant."""
    backend: Label | None = None
    """`cpu`, `cuda`, `rocm`, or any label that runners carry. By default, the variant's name."""
    mode: Label = "eager"
    """`eager`, `amp`, `compiled` or `onednn`, where the target has it."""
    target: str = ""
    """A built-in adapter. The preset usually names it."""
    import_from: Text | None = None
    """The folder of the checkout that goes on the import path."""
    build: Text = ""
    """A command that `sh -e` runs in the commit's files, which have no `.git`. It gets `OPWATCH_COMMIT`,
    `OPWATCH_PYTHON` and a lasting `XDG_CACHE_HOME`. One wheel left in `OPWATCH_WHEEL_DIR` is installed; with
    none, the framework is imported from `import_from`.
    """
    build_timeout: Seconds = 6 * 3600
    """Seconds for a build, up to 7 days."""
    wheel: Text = ""
    """An http(s) URL, or an absolute path on the runner in which `*` may stand for the file's name. `{sha}`
    is the commit.
    """
    requirements: list[Annotated[str, Field(pattern=r"^\w[ -~]*$")]] = []
    """What pip installs beside a wheel."""
    upload: bool = False
    """Your own CI uploads this variant's reports, and no runner runs it."""
    env: dict[Annotated[str, Field(pattern=r"^\w+$")], Text | int] = {}
    """Variables for the build and the framework. A pull request's code can read them."""
    case_timeout: Seconds = 60
    """Seconds for one case. The import gets twice that, and at least 10."""
    run_timeout: Seconds = 3600
    """Seconds for one pass over the cases, up to 7 days. Unless it is set, the full tier has 8 hours."""
    memory_gb: Annotated[float, Field(gt=0, le=65536)] | None = None
    """A cap on the framework's process. Running out is a regression only if the baseline stays under the same
    cap. In the sandbox it also caps a run's processes together.
    """
    sanitize: bool = False
    """On `cuda`, run the framework under compute-sanitizer."""
    ops: list[OpName] = []
    """Run only these declared ops. It does not narrow recorded calls, uploads or timing. The model and large
    tiers then run by default only if one of these is a built-in op with such cases.
    """
    large: bool | list[str] | None = None
    """`true`, or a list of ops, runs the large tier on every change, and `false` never. By default a GPU runs
    it on a change's touched ops, and whole once a night.
    """
    model: bool | list[str] | None = None
    """Run the model tier on every change, or only a list of its ops. It is on by default on a GPU."""
    speed: bool | None = None
    """Time the baseline and the head, and show slowdowns. It is on by default on a GPU."""
    fuzz_seconds: Annotated[int, Field(ge=0, le=6 * 3600)] = 600
    """Seconds of fuzzing in each nightly run, up to 6 hours. 0 turns it off."""
    most_touched_ops: Annotated[int, Field(ge=0)] = 10
    """How many of a change's touched ops get the full tier: those in its title, and then others at random.
    Ten have about as many cases there as all ops have in the quick tier.
    """

    @field_validator("ops", "large", "model")
    @classmethod
    def _known_ops(cls, ops: bool | list[str], info: ValidationInfo) -> bool | list[str]:
        any_ops = info.context and info.context["any_ops"]
        if not any_ops and isinstance(ops, list) and (unknown := set(ops) - built_in_ops()):
            raise ValueError(f"opcheck has no op {min(unknown)!r}, and there is no op file")
        return ops

    @field_validator("target")
    @classmethod
    def _built_in(cls, target: str) -> str:
        if target and target not in TARGETS:
            raise ValueError(
                f"{target!r} is none of {', '.join(TARGETS)}; another framework needs an adapter"
            )
        return target

    @field_validator("import_from")
    @classmethod
    def _inside_the_checkout(cls, folder: str) -> str:
        if PurePosixPath(folder).is_absolute() or ".." in PurePosixPath(folder).parts:
            raise ValueError("must be a folder inside the repository")
        return folder

    @field_validator("wheel")
    @classmethod
    def _a_template(cls, wheel: str) -> str:
        if wheel and ("{sha}" not in wheel or "{" in wheel.replace("{sha}", "")):
            raise ValueError("must hold {sha}, and no other placeholder")
        if wheel and not wheel.lower().startswith(("/", "~", "http://", "https://")):
            raise ValueError("must be an absolute path on the runner, or an http or https URL")
        return wheel

    @field_validator("wheel")
    @classmethod
    def _one_way(cls, wheel: str, earlier: ValidationInfo) -> str:
        if wheel and earlier.data.get("build"):
            raise ValueError('there are both a build and a wheel; set one of them to ""')
        return wheel

    def routine_tiers(self, name: str, offered: Collection[str] = tuple(Tier)) -> list[Tier]:
        """Those that run on every change. Where the model tier is not `offered`, the large one stands in."""
        by_default = self._on_a_gpu(name) and self.model is None
        wanted = {
            Tier.MODEL: self.model or (by_default and Tier.MODEL in offered and self._has_cases(Tier.MODEL)),
            Tier.LARGE: self.large
            or (by_default and Tier.MODEL not in offered and self._large_by_default(name)),
        }
        return [Tier.QUICK, *(tier for tier, runs in wanted.items() if runs and not self.upload)]

    def nightly_tiers(self, name: str, offered: Collection[str] = tuple(Tier)) -> list[Tier]:
        large = self._large_by_default(name) and Tier.LARGE not in self.routine_tiers(name, offered)
        return [] if self.upload else [Tier.FULL, *[Tier.LARGE] * large]

    def touched_tiers(self, name: str, offered: Collection[str] = tuple(Tier)) -> list[Tier]:
        """Those that run on every change for the ops that it touches."""
        nightly = self.nightly_tiers(name, offered)
        return [tier for tier in nightly if tier is not Tier.FULL or self.most_touched_ops]

    def ops_in(self, tier: Tier) -> list[str]:
        """Empty for all."""
        ops = {Tier.LARGE: self.large, Tier.MODEL: self.model}.get(tier)
        if ops and isinstance(ops, list):
            return sorted(ops)
        return [] if self.upload else sorted(set(self.ops))

    def is_timed(self, name: str) -> bool:
        return not self.upload and (self._on_a_gpu(name) if self.speed is None else self.speed)

    def _large_by_default(self, name: str) -> bool:
        return self.large is None and self._on_a_gpu(name) and self._has_cases(Tier.LARGE)

    def _has_cases(self, tier: Tier) -> bool:
        return not self.ops or not built_in_ops(tier).isdisjoint(self.ops)

    def _on_a_gpu(self, name: str) -> bool:
        return (self.backend or name) in ("cuda", "rocm")

    @property
    def has_source(self) -> bool:
        return bool(self.wheel or self.build or self.import_from is not None)

    def recipe(self, name: str, adapter: str, ops_file: str = "") -> Recipe | None:
        """None while the settings do not say how to get the framework, or how to call it."""
        if not self.enabled:
            return None
        if self.upload:
            return Recipe(backend=self.backend or name, mode=self.mode, upload=True)
        if not (adapter or self.target) or not self.has_source:
            return None
        return Recipe(
            backend=self.backend or name,
            target="" if adapter else self.target,
            adapter=adapter.strip(),
            ops_file=ops_file.rstrip(),  # blank lines at the top count in a mistake's place
            mode=self.mode,
            import_from=self.import_from or ".",
            build=self.build.replace("\r\n", "\n"),
            build_timeout=self.build_timeout,
            wheel=self.wheel,
            requirements=self.requirements,
            env={key: str(value) for key, value in sorted(self.env.items())},
            case_timeout=self.case_timeout,
            sanitize=self.sanitize and (self.backend or name) == "cuda",
            run_timeout=self.run_timeout,
            memory_limit=round(self.memory_gb * 2**30) if self.memory_gb else None,
        )


class PartLimits(Table, frozen=True):
    """When a change is split into parts, and how its parts are proven."""

    files: Annotated[int, Field(ge=2)] = 20
    """A change of this many files is split, and a part has fewer."""
    added_lines: Annotated[int, Field(ge=2)] = 1000
    """The same for added lines."""
    most_steps: Annotated[int, Field(ge=0)] = 100
    """The most steps that runners try, to prove and mend one stack. 0 turns proving off."""


class Config(Table, frozen=True):
    variants: dict[Label, Variant]
    """Each change is judged once for each variant. Every preset has the variant `cpu`."""
    split: PartLimits = PartLimits()
    triage: Triage = Triage()
    adapter: Text = ""
    """An adapter file, relative to the settings file. `opwatch ingest --config` stores its text."""
    ops_file: Text = ""
    """A file of your own ops, named and stored as the adapter is."""
    deadline_hours: Annotated[float, Field(gt=0, le=24 * 90)] = 24
    """A change that has waited this long, up to 90 days, is inconclusive until its results come."""
    retry_seconds: Seconds = 60
    """How long a run waits before it looks again for a missing wheel, or a source that is away."""
    submodules_from: list[
        Annotated[str, Field(pattern=r"^(/|[\w+]+://[^/\s]|[\w.-]+@[\w.-]+:)[^\x00]*$")]
    ] = []
    """The URLs and absolute paths under which submodules may be read. Redirects are not followed."""
    only_touching: bool = False
    """Run an open pull request only if it touches a checked op, shared code or ROCm code."""
    catch_up: Annotated[int, Field(ge=0)] = 200
    """The most changes that one fetch queues; older ones are not run. A rewritten branch can bring thousands.
    """
    batch_after_minutes: Annotated[float, Field(ge=0, le=60 * 24 * 90)] = 30
    """Merged changes are run in batches once one has waited this long for a runner."""
    batch_size: Annotated[int, Field(ge=1, le=1024)] = 16
    """The most changes in a batch, up to 1,024. 1 runs each change by itself."""
    nightly_hour: Annotated[int, Field(ge=-1, le=23)] = 0
    """When, in UTC, the full tier runs on each branch that has moved. -1 for never."""
    record: bool | Literal["docs", "opinfo"] | None = None
    """Record the framework's own calls, and run them as cases. `"docs"` or `"opinfo"` also says from what. It
    is on by default for a new repository whose target is Paddle, PyTorch, tinygrad or JAX. Your own adapter
    needs `RECORD`.
    """

    def record_from(self, recipe: Recipe, *, by_default: bool) -> str:
        wanted = by_default and _can_be_recorded(recipe.target) if self.record is None else self.record
        if recipe.upload or not wanted:
            return ""
        return wanted if isinstance(wanted, str) else "opinfo" if recipe.target == "torch" else "docs"

    def recipes(self, adapter: str, ops_file: str = "") -> dict[str, Recipe]:
        recipes = {name: variant.recipe(name, adapter, ops_file) for name, variant in self.variants.items()}
        return {name: recipe for name, recipe in recipes.items() if recipe}


def load_config(preset: str, overrides: str, *, any_ops: bool = False) -> Config:
    """Ops' names are checked unless `any_ops` is set or an op file is named: only runners know its ops."""
    if preset not in PRESETS:
        raise BadInput(f"no preset {preset!r}: choose from {', '.join(PRESETS)}")
    if len(overrides) > SIZE_LIMIT:
        raise BadInput("the settings are larger than 1 MiB")
    if overrides.count(".") > MOST_KEY_PARTS and longest_dotted_key(overrides) > MOST_KEY_PARTS:
        raise BadInput("the settings are nested too deeply")
    try:
        typed = tomllib.loads(overrides)
    except ValueError as error:
        last_line = overrides.rstrip().count("\n") + 1
        cause = str(error).replace("at end of document", f"at the end, on line {last_line}")
        raise BadInput(f"the settings are not valid TOML: {cause}") from None
    except RecursionError:
        raise BadInput("the settings are nested too deeply") from None
    merged = _laid_over(tomllib.loads((files("dashboard") / "presets" / f"{preset}.toml").read_text()), typed)
    defaults = {key: merged.pop(key) for key in Variant.model_fields if key in merged}
    context = {"any_ops": any_ops or merged.get("ops_file")}

    def validated(model: type[Validated], table: dict[str, Any]) -> Validated:
        try:
            return model.model_validate(table, context=context)
        except ValidationError as error:
            raise BadInput(f"in the settings, {_said(*first_mistake(error, table), overrides)}") from None

    # Each is validated as typed first, so that a mistake is reported at the key where it stands.
    validated(Variant, defaults)
    validated(Config, merged)
    variants = {name: _laid_over(defaults, variant) for name, variant in merged["variants"].items()}
    return validated(Config, merged | {"variants": variants})


def check_adapter(source: str) -> None:
    check_python(source, "adapter")


def check_python(source: str, what: str) -> None:
    """It is compiled, and never executed."""
    if len(source) > SIZE_LIMIT:
        raise BadInput(f"the {what} is larger than 1 MiB")
    try:
        compile(source, what, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise BadInput(f"the {what} is not valid Python: {error}") from None


def _said(key: Key, wrong: str, overrides: str) -> str:
    line = line_of(overrides, key)
    where = f"line {line}: " if line else ""
    name = repr(".".join(part for part in key if isinstance(part, str)))
    if not wrong:
        return f"{where}{name} is not a known key{_suggestion(str(key[-1]))}"
    item = f"item {key[-1] + 1} of " if key and isinstance(key[-1], int) else ""
    return f"{where}{item}{name}: {wrong}"


def _suggestion(typed: str) -> str:
    schema = Config.model_json_schema()
    known = {key for table in (schema, *schema["$defs"].values()) for key in table.get("properties", ())}
    if typed in known:
        return " in this table"
    close = get_close_matches(typed[:100].lower(), known, n=1, cutoff=0.75)
    return f"; did you mean {close[0]!r}?" if close else ""


def _laid_over(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    return under | {
        key: _laid_over(under[key], value)
        if isinstance(value, dict) and isinstance(under.get(key), dict)
        else value
        for key, value in over.items()
    }
