"""The command's arguments, and the files that they name."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import dashboard
from changes.split.stack import Limits
from opcheck.core.errors import BadInput

HELP = "Print the comment that the bot would post on a change, without running anything."
LONGEST_DESCRIPTION = 1 << 20


@dataclass(frozen=True)
class Settings:
    """The part of a repository's settings that triage reads."""

    rules: Mapping[str, bool] = field(default_factory=dict)
    areas: Mapping[str, Sequence[str]] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "It exits 0 whatever it finds. The JSON has `findings` (`rule`, `path`, `line`, `message`, "
        "`message_zh`, `subject`, `weight`, `key`), `labels`, `runs` (backends that it should run on), "
        "`reviewers` (`name`, `login`, `owns`, `changes`), `owners_problem`, `parts`, the touched `ops` and "
        "those `not_checked`, `shared`, `bundled_pull_requests`, `coverage` and `lineage`. Coverage has "
        "`added`, `removed` and `untested` (each `[kernel, backend, dtype]`), `legacy` and `unresolved`. "
        "Lineage has `links` (`relation`, `evidence`, `pull_request`, `commit`, `title`, `branches`) and "
        "`hazards` (`original`, `fixes`, `cases`, `reverted`)."
    )
    presets = sorted(path.stem for path in Path(dashboard.__file__).with_name("presets").glob("*.toml"))
    parser.add_argument("base", metavar="BASE", help="the branch or commit that the change is meant for")
    parser.add_argument("head", metavar="HEAD", help="the change's last commit")
    parser.add_argument("--repo", type=Path, default=Path(), metavar="PATH", help="a clone (default: .)")
    parser.add_argument(
        "--preset", type=str.lower, choices=presets, help="default: recognised from the files"
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings, for their rules and areas")
    parser.add_argument("--calls", type=Path, metavar="FILE", help="recorded calls, which check ops too")
    parser.add_argument("--title", help="the pull request's (default: the first commit's subject)")
    parser.add_argument("--description", type=Path, metavar="FILE", help="the pull request's, in Markdown")
    parser.add_argument("--author", default="", metavar="LOGIN", help="yours, so that you are not suggested")
    parser.add_argument("--parts", action="store_true", help="split it, and suggest reviewers for each part")
    parser.add_argument("--language", type=str.lower, choices=("en", "zh"), default="en", help="default: en")
    parser.add_argument("--json", action="store_true", help="print it as JSON, with every finding")


def settings_of(options: Namespace) -> Settings:
    if options.config is None:
        return Settings()
    from dashboard.config import SIZE_LIMIT, load_config  # pydantic is slow to import

    config = load_config(options.preset or "custom", _read(options.config, SIZE_LIMIT))
    limits = Limits(config.split.files, config.split.added_lines)
    return Settings(config.triage.rules, config.triage.areas, limits)


def description_of(options: Namespace) -> str | None:
    return None if options.description is None else _read(options.description, LONGEST_DESCRIPTION)


def _read(path: Path, most: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text: save it as UTF-8") from None
    if len(content) > most:
        raise BadInput(f"{path} is larger than {most >> 20} MiB")
    return content
