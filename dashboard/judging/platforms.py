"""Choosing where a check runs. Both of its sides stay on one platform."""

from collections import Counter
from collections.abc import Iterable

from dashboard.models import Attempt, Check, Run, Runner, Setup
from opcheck.core.selection import Tier
from runner.protocol import SANDBOXED


def offered(
    repository: str,
    backend: str,
    runners: Iterable[Runner] | None = None,
    tier: str = Tier.QUICK,
    ops_file: bool = False,
) -> Counter[str]:
    """The slots for `tier` of `runners`, by default of all that are attached, by platform."""
    slots: Counter[str] = Counter()
    for runner in Runner.objects.attached().filter(backend=backend) if runners is None else runners:
        if runner.backend != backend or runner.fault:
            continue
        if tier in runner.profile.tiers and (runner.profile.ops_files or not ops_file):
            slots.update(dict.fromkeys(runner.profile.platforms(repository), runner.profile.slots))
    return slots


def serving(setup: Setup, tier: str, runners: Iterable[Runner] | None = None) -> Counter[str]:
    """The slots that can run this tier under these settings, by platform."""
    return offered(setup.repository.name, setup.backend, runners, tier, setup.has_ops_file)


def tiers_offered(backend: str) -> set[str]:
    """By the attached runners, or else by any that may return. With none, a new one is expected."""
    known = Runner.objects.filter(backend=backend).exclude(token_digest="")
    return {tier for runner in known.attached() or known for tier in runner.profile.tiers} or set(Tier)


def fit_for(check: Check, slots: Counter[str]) -> Counter[str]:
    """A stranger's code runs in a sandbox or not at all."""
    if check.change.needs_sandbox:
        return Counter({platform: count for platform, count in slots.items() if platform.endswith(SANDBOXED)})
    return slots


def choose(check: Check, slots: Counter[str]) -> str:
    """Where the most of its runs exist already, and then where the queue is shortest."""
    change = check.change
    sides = Run.objects.filter(
        setup=check.setup,
        commit__repository=change.repository,
        commit__sha__in=[change.base, change.head.sha],
        tier=check.tier,
        keyword=check.keyword,
        confirming=False,
    )
    existing = Counter(sides.values_list("platform", flat=True))

    def cost(platform: str) -> tuple[int, float]:
        waiting = Attempt.objects.active().filter(run__platform=platform).count()
        return -existing[platform], waiting / slots[platform]

    return min(sorted(slots), key=cost)
