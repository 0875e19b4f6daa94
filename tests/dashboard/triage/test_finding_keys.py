"""Which of a pull request's heads a new one takes its findings' keys from."""

from types import SimpleNamespace

from bot.commands import dismiss
from bot.commands.command import Call, Outcome
from dashboard.ingest.proposals import proposed_change
from dashboard.models import PullRequest
from dashboard.triage.briefs import brief_of
from dashboard.triage.reading import reading_of

LEFT_IN = "def scale(x):\n    print(x)\n    return x\n"
OTHER = {"project/other.py": "breakpoint()\n"}


def test_a_dismissal_after_the_merge_on_a_shared_head_outlasts_a_head_without_its_finding(world):
    repository, base = world.repository, world.repo.head
    first, pull = (
        PullRequest.objects.create(repository=repository, number=number, state="merged") for number in (9, 10)
    )

    def push(files, owner):
        pull.current = change = proposed_change(repository, base, world.repo.commit("Work", files))
        change.pull_request = owner
        change.save()
        pull.save()
        reading_of(change)
        return [each.path for each in brief_of(change, pull).findings]

    assert push({"project/a.py": LEFT_IN}, first) == ["project/a.py"]
    order = SimpleNamespace(
        conversation=SimpleNamespace(pull=pull), words=["dismiss", "debug-output"], author="someone"
    )
    assert dismiss.perform(Call(order, None)) == Outcome.DONE

    assert push({"project/a.py": None} | OTHER, pull) == list(OTHER)
    assert push({"project/b.py": LEFT_IN}, pull) == list(OTHER)
    assert len(brief_of(pull.current, pull).dismissed) == 1
