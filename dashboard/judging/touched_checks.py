"""Checks of a deeper tier on the ops that a change touches.

Each follows its variant's quick check. That shows which ops the runner and the adapter have, and whether the
change can be run at all, and it gives the first verdict without a deep run in its way.
"""

import hashlib

from django.db.models import Exists, OuterRef, QuerySet

from dashboard.models import Check
from dashboard.models.checks import TOUCHED
from opcheck.core.selection import Tier
from opcheck.core.verdict import Verdict

_QUICK = Check.objects.filter(tier=Tier.QUICK, keyword="", scope="")
_WITHOUT_OPS = Check.objects.filter(scope=TOUCHED, only_ops=[], cancelled_by="")


def waiting_for_quick() -> QuerySet[Check]:
    own = _QUICK.filter(change=OuterRef("change"), variant=OuterRef("variant"), verdict=Verdict.PENDING)
    return _WITHOUT_OPS.filter(Exists(own))


def followers(check: Check) -> QuerySet[Check]:
    """Those that have yet to take their ops from this one's results."""
    if check.tier != Tier.QUICK or check.keyword or check.scope or check.verdict == Verdict.PENDING:
        return Check.objects.none()
    return _WITHOUT_OPS.filter(change=check.change_id, variant=check.variant)


def choose_ops(check: Check) -> str:
    """Give it the touched ops that the judged quick check ran, and that platform. Or else say why not."""
    change = check.change
    quick = _QUICK.filter(change=change, variant=check.variant).first()
    if quick and quick.inferred_from:
        return "The change was judged in a batch, and has no runs of its own."
    if not (quick and quick.head and quick.verdict != Verdict.INCONCLUSIVE):
        return "The quick tier gave no answer."
    ran = [each.op for each in quick.head.run.ops.filter(op__in=check.touched) if each.checked]
    if not ran:
        return "The quick tier could run no case of the touched ops."

    def rank(op: str) -> tuple[bool, bytes]:
        # Another baseline favours other ops, and the next push to a pull request finds its baseline run.
        return op not in change.title.lower(), hashlib.sha256(f"{change.base} {op}".encode()).digest()

    variant = change.repository.config.variants.get(check.variant)
    most = variant.most_touched_ops if variant and check.tier == Tier.FULL else None
    check.only_ops, check.platform = sorted(sorted(ran, key=rank)[:most]), quick.platform
    check.save(update_fields=["only_ops", "platform"])
    return "" if check.only_ops else "The settings allow no touched ops."
