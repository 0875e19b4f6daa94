"""What keeps a repository from being run, and how to mend it, in the words of every page and command.

Text between backticks is code.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from dashboard.config import Config
from opcheck.core.errors import BadInput
from opcheck.core.report import Report, Status

_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '((\w+)[\w.]*)'")
_LONGEST_QUOTE = 300


class Need(StrEnum):
    """In the order in which they are met."""

    VARIANT = "variant"
    ADAPTER = "adapter"
    SOURCE = "source"
    RUNNER = "runner"
    IMPORT = "import"
    CASES = "cases"


@dataclass(frozen=True)
class Lack:
    need: Need
    finding: str
    remedy: str
    run: int | None = None
    """The id of the run that showed it."""

    def __str__(self) -> str:
        return f"{self.finding} {self.remedy}"


def headline(name: str, config: Config) -> str:
    """To stand before what it lacks."""
    has_several = sum(variant.enabled for variant in config.variants.values()) > 1
    return f"{name} cannot be run{' on every variant' * has_several}."


def in_settings(config: Config, adapter: str) -> Iterator[Lack]:
    enabled = {name: variant for name, variant in config.variants.items() if variant.enabled}
    run_here = {name: variant for name, variant in enabled.items() if not variant.upload}

    def subject(names: list[str]) -> str:
        return "It" if len(names) == len(enabled) else f"The variant {' and '.join(map(_code, names))}"

    if not enabled:
        yield Lack(Need.VARIANT, "Every variant is turned off.", "Set `enabled = true` for one of them.")
    if names := [name for name, variant in run_here.items() if not (adapter or variant.target)]:
        yield Lack(
            Need.ADAPTER,
            f"{subject(names)} has no adapter, which tells Opwatch how to call the framework.",
            "Run `opwatch init` in a clone to get one, with the settings that `--config` takes.",
        )
    if names := [name for name, variant in run_here.items() if not variant.has_source]:
        yield Lack(
            Need.SOURCE,
            f"{subject(names)} has no way to get the framework, which cannot be imported from a checkout.",
            "Give the settings a `build` command, the address of each commit's `wheel`, or `upload = true`.",
        )


def require_runnable(config: Config, adapter: str, name: str) -> None:
    """For a command that runs the cases itself, and so has no use for uploads."""
    if all(recipe.upload for recipe in config.recipes(adapter).values()):
        why = " ".join(map(str, in_settings(config, adapter))) or "Its results are only ever uploaded."
        raise BadInput(f"{name} cannot be run. {why}")


def no_runner(backend: str) -> Lack:
    return Lack(
        Need.RUNNER,
        f"It has no {backend} runner.",
        f"Start `opwatch serve`, or attach one with `opwatch runner --backend {backend}`.",
    )


def not_started(problem: str) -> Lack:
    """Of a run that ended with no report, as after a failed build."""
    return Lack(Need.IMPORT, f"The framework could not be run. {_quoted(problem)}", "Its log says more.")


def not_imported(error: str, package: str) -> Lack:
    missing = _NO_MODULE.search(last := _quoted(error))
    if missing is None:
        remedy = "Mend that, or if it has compiled parts, give the settings a `build` command."
        return Lack(Need.IMPORT, f"`{package}` does not import: {last}", remedy)
    module, top = missing.groups()
    if f"{package}.".startswith(f"{module}."):
        return no_package(package)
    if not top.startswith("_") and top != package.partition(".")[0]:
        return no_dependency(package, top)
    return Lack(
        Need.IMPORT,
        f"`{package}` needs `{module}`, which is not among the repository's files.",
        "If that is compiled or generated, give the settings a `build` command.",
    )


def no_package(package: str) -> Lack:
    return Lack(
        Need.IMPORT,
        f"The package `{package}` is not where the settings look for it among the repository's files.",
        "Set `import_from` to the folder that holds it, or give the settings a `build` that makes it.",
    )


def no_dependency(package: str, module: str) -> Lack:
    return Lack(
        Need.IMPORT,
        f"`{package}` needs `{module}`, which the interpreter lacks.",
        "Install it there, or name the framework's own interpreter with `--python`.",
    )


def in_report(report: Report, package: str) -> Lack | None:
    if report.import_error:
        return not_imported(report.import_error, package)
    if any(case.status.works for case in report.cases):
        return None
    telling = max(
        report.cases, key=lambda case: (case.status.fails, case.status is Status.SKIPPED), default=None
    )
    example = f" `{telling.id}` is {telling.status}: {_quoted(telling.message)}" if telling else ""
    return Lack(
        Need.CASES,
        f"`{package}` imports, but no case works.{example}",
        "Mend the adapter, or install what the framework calls. `opwatch init` tries it again.",
    )


def _code(name: str) -> str:
    return f"`{name}`"


def _quoted(said: str) -> str:
    """The last line of what a framework or a runner said, as a sentence with no code and no escapes."""
    line = said.strip().rpartition("\n")[2][:_LONGEST_QUOTE].replace("`", "'")
    return "".join(filter(str.isprintable, line)).removesuffix(".") + "."
