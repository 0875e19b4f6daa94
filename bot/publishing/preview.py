"""The comment as far as it can be written before anything runs. It needs no database and no apps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from django.conf import settings
from django.template import Context, Engine

from bot.publishing.wording import tidy
from changes.lineage.lineages import Lineage
from changes.routing.routes import Routing
from changes.triage.findings import Finding
from opcheck.registry.cells import devices
from opcheck.registry.impact import Impact

MOST = 10
_ROOT = Path(__file__).parents[2]
_FOLDERS = [str(_ROOT / "templates"), str(_ROOT / "opwatch" / "templates")]  # the second is a wheel's
_LIBRARIES = {"markdown": "bot.templatetags.markdown"}


def preview(
    language: str,
    sha: str,
    *,
    findings: Sequence[Finding],
    routing: Routing,
    lineage: Lineage,
    impact: Impact,
    parts: Sequence[str],
    bundled: Sequence[int],
) -> str:
    """`parts` are the titles of a split's."""
    if not settings.configured:
        settings.configure(USE_I18N=False)
    context = {
        "sha": sha,
        "most": MOST,
        "brief": {
            "findings": findings,
            "hazards": lineage.hazards,
            "kin": lineage.links,
            "rocm": "rocm" in routing.runs,
        },
        "routing": routing,
        "impact": impact,
        "ops": list(impact.ops),
        "unchecked": impact.unchecked,
        "untested": sum(move.untested for move in impact.added),
        "rows": list(_rows(impact)),
        "parts": list(zip(parts, routing.part_reviewers, strict=False)),
        "bundled": [f"#{number}" for number in bundled],
    }
    template = Engine(_FOLDERS, libraries=_LIBRARIES).get_template(f"bot/{language}/preview.md")
    return tidy(template.render(Context(context)))


def _rows(impact: Impact) -> Iterator[dict[str, object]]:
    """A kernel on some devices, with its dtypes together."""
    for sign, moves in (("+", impact.added), ("−", impact.removed)):
        groups = defaultdict(list)
        for move in moves:
            groups[move.cell.kernel, ", ".join(devices(move.cell.backend, move.site.profiles))].append(move)
        for (kernel, where), group in groups.items():
            yield {
                "sign": sign,
                "kernel": kernel,
                "where": where,
                "dtypes": list(dict.fromkeys(move.cell.dtype for move in group)),
                "untested": list(dict.fromkeys(move.cell.dtype for move in group if move.untested)),
            }
