import os
from datetime import timedelta

from django.utils import timezone

from bot.models import Delivery
from changes.sources import Source
from dashboard.models import Attempt, Repository
from opwatch import tasks
from opwatch.operation.retention import REMOVED_LOG
from tests.dashboard.world import done, report_of

LOG = "".join(f"Line {n}\n" for n in range(100))


def days_ago(days):
    return timezone.now() - timedelta(days=days)


def test_old_logs_go_and_their_reports_stay(world):
    for days in (91, 89):
        head = world.merge(lambda job: done(report_of({}), LOG))
        world.runner.work()
        Attempt.objects.filter(run__commit__sha=head).update(ended_at=days_ago(days))

    tasks.remove_old()

    _, old, recent = Attempt.objects.all()
    assert (old.log, recent.log, old.report) == (REMOVED_LOG, LOG, report_of({}))


def test_only_old_webhooks_that_were_acted_on_go():
    for guid, handled_at in {"old": days_ago(31), "recent": days_ago(29), "waiting": None}.items():
        Delivery.objects.create(
            guid=guid, received_at=days_ago(99), handled_at=handled_at, form_encoded=False
        )
    tasks.remove_old()
    assert set(Delivery.objects.values_list("guid", flat=True)) == {"recent", "waiting"}


def test_a_deleted_repositorys_mirror_goes_and_so_does_a_dead_gits_lock(settings):
    sources = ["https://git.example.com/kept.git", "https://git.example.com/deleted.git"]
    Repository.objects.create(name="kept", source=sources[0])
    kept, deleted = (Source(each).mirror(settings.OPWATCH_HOME / "mirrors") for each in sources)
    for mirror in (kept, deleted):
        (mirror / "refs" / "watched").mkdir(parents=True)
    for name in ("dead.lock", "live.lock"):
        (kept / "refs" / "watched" / name).touch()
    os.utime(kept / "refs" / "watched" / "dead.lock", (0, 0))
    tasks.remove_old()
    assert deleted.exists()  # not at once: the database may be the wrong one

    for mirror in (kept, deleted):
        os.utime(mirror.with_suffix(".lock"), (0, 0))
    tasks.remove_old()

    assert ([path.name for path in kept.rglob("*.lock")], deleted.exists()) == (["live.lock"], False)
