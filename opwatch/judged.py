"""A change's verdict as the commands give it: the keys of their JSON, and the table of `verify`."""

from collections import Counter
from dataclasses import dataclass, field

from django.conf import settings
from django.db.models import QuerySet
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dashboard.coverage.edited_kernels import scan_kernels
from dashboard.exercised.outcomes import Share
from dashboard.exercised.storing import exercised
from dashboard.insights.excerpts import StoredReport
from dashboard.judging.verdicts import overall
from dashboard.models import CaseMove, Change, Check
from dashboard.models.history import state_of
from opcheck.core.verdict import Move, Verdict

_STYLES: dict[str, str] = {Verdict.REGRESSION: "bold red", Verdict.FIXED: "green", Verdict.UNCHANGED: "dim"}
_CASES_NAMED = 3
_NO_ANSWER = (Verdict.INCONCLUSIVE, Verdict.PENDING)


@dataclass(frozen=True)
class Judged:
    commit: str
    pull_request: int | None
    title: str
    verdict: Verdict
    reason: str
    regressed: list[str]
    fixed: list[str]
    flaky: list[str]
    blame_shared_with: list[str]
    variants: dict[str, str]
    more_precise: list[str] = field(default_factory=list)
    import_error: str = ""
    url: str = ""
    results_changed: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    fails_otherwise: list[str] = field(default_factory=list)
    warning: str = ""
    exercised: Share | None = None
    cases_exercising: int = 0
    unreached: list[str] = field(default_factory=list)

    def fails(self, *, or_no_answer: bool) -> bool:
        """The command is to exit 1."""
        failing = (Verdict.REGRESSION, *(_NO_ANSWER if or_no_answer else ()))
        return any(verdict in failing for verdict in self.variants.values())


def read_verdict(change: Change, checks: QuerySet[Check]) -> Judged:
    def cases(move: Move) -> list[str]:
        moved = CaseMove.objects.filter(found_by__in=checks, move=move)
        return list(dict.fromkeys(moved.values_list("case_id", flat=True)))

    sharing = Change.objects.filter(passed_over_by__in=checks.filter(verdict=Verdict.REGRESSION))
    scan_kernels(change.pk)  # should its task still wait
    code = exercised(change)
    return Judged(
        commit=change.head.sha,
        pull_request=change.pull_request.number if change.pull_request else None,
        title=change.title,
        verdict=overall(check.verdict for check in checks),
        reason=" ".join(dict.fromkeys(check.reason for check in checks if check.reason)),
        warning=" ".join(dict.fromkeys(check.warning for check in checks if check.warning)),
        regressed=cases(Move.REGRESSED),
        fixed=cases(Move.FIXED),
        flaky=cases(Move.FLAKY),
        blame_shared_with=list(sharing.order_by("id").values_list("head__sha", flat=True).distinct()),
        variants={
            name: overall(check.verdict for check in checks if check.variant == name)
            for name in dict.fromkeys(check.variant for check in checks)
        },
        more_precise=cases(Move.MORE_PRECISE),
        results_changed=cases(Move.RESULTS_CHANGED),
        not_checked=cases(Move.NOT_CHECKED),
        fails_otherwise=cases(Move.FAILS_OTHERWISE),
        exercised=code.share,
        cases_exercising=code.cases,
        unreached=[each.name for each in code.missed],
        import_error=_import_error(checks),
        url=settings.OPWATCH_PUBLIC_URL + change.get_absolute_url(),
    )


def _import_error(checks: QuerySet[Check]) -> str:
    """The head's, or else that of a baseline which left the change without an answer."""
    judged = checks.filter(verdict__in=[Verdict.REGRESSION, Verdict.INCONCLUSIVE])
    sides = (side for check in judged for side in (check.head, check.base))
    return next(filter(None, (StoredReport(side).about.import_error for side in sides)), "")


def _state(judged: Judged) -> str:
    return state_of(judged.verdict, judged.results_changed, judged.warning, judged.unreached)


def print_table(judged: list[Judged]) -> None:
    table = Table("Commit", "PR", "Verdict", "Change", box=None, pad_edge=False)
    for each in judged:
        notes = [each.title, each.reason, each.warning, each.import_error.strip().rpartition("\n")[2][:500]]
        moved = {
            "regressed": each.regressed,
            "fixed": each.fixed,
            "flaky": each.flaky,
            "not checked": each.not_checked,
            "fails otherwise": each.fails_otherwise,
            "more precise": each.more_precise,
            "changed": each.results_changed,
            "no case reached": each.unreached,
        }
        if cases := each.cases_exercising:
            notes.append(f"{cases:,} case{'s' * (cases > 1)} ran the changed code.")
        for word, ids in moved.items():
            notes += [f"  {word}: {case_id}" for case_id in ids[:_CASES_NAMED]]
            if len(ids) > _CASES_NAMED:
                notes.append(f"  and {len(ids) - _CASES_NAMED} more")
        if each.blame_shared_with:
            notes.append(f"Shares the blame with {', '.join(sha[:10] for sha in each.blame_shared_with)}.")
        printable = ("".join(char for char in note if char.isprintable()) for note in notes if note)
        table.add_row(
            each.commit[:10],
            f"#{each.pull_request}" if each.pull_request else "",
            Text(_state(each), _STYLES.get(_state(each), "yellow")),
            Text("\n".join(printable), overflow="fold"),
        )
    console = Console(highlight=False)
    console.print(table)
    for each in judged:  # not in the table, which would fold a link
        if each.verdict in (Verdict.REGRESSION, *_NO_ANSWER):
            console.print(Text(f"{each.commit[:10]}: {each.url}"), soft_wrap=True)
    console.print(", ".join(f"{n} {verdict}" for verdict, n in Counter(map(_state, judged)).items()))
