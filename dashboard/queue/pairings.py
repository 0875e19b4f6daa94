"""The runs of one round of repeats go to one runner, in their order."""

from collections import defaultdict

from dashboard.models import Attempt, Runner


def open_to(runner: Runner) -> list[int]:
    """The next attempt of each pairing that no other runner in service has begun."""
    paired = Attempt.objects.exclude(run__pairing="")
    next_up: dict[str, int] = {}
    for pairing, pk in paired.queue().values_list("run__pairing", "pk"):
        next_up.setdefault(pairing, pk)
    if not next_up:
        return []
    begun = paired.filter(
        run__pairing__in=next_up,
        state__in=[Attempt.State.RUNNING, Attempt.State.DONE],
        runner__in=Runner.objects.attached().filter(draining=False),
    )
    holders = defaultdict(set)
    for attempt in begun.light().select_related("runner", "run__setup__repository"):
        run, holder = attempt.run, attempt.runner
        if holder and run.platform in holder.profile.platforms(run.setup.repository.name):
            holders[run.pairing].add(holder)
    return [pk for pairing, pk in next_up.items() if runner in holders.get(pairing, {runner})]
