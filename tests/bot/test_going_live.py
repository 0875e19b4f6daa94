"""Leaving dry run, and what a live link's check lets through."""

import pytest
from django.urls import reverse

from bot.connecting import going_live, tasks
from bot.models import Conversation, Link, Write
from dashboard.models import PullRequest


@pytest.mark.thorough
def test_going_live_says_what_will_happen_and_comments_when_asked(scene, admin_client):
    scene.link.update(live=False)
    pull = scene.open(lambda job: {"ending": "broken", "problem": "No space left on device"})
    scene.settle()
    pull_page = PullRequest.objects.get().get_absolute_url()
    assert "dry run" in admin_client.get(pull_page, follow=True).text

    change, form = reverse("admin:bot_link_change", args=[scene.link.pk]), {"language": "en", "live": "on"}
    page = admin_client.post(change, form, follow=True)
    assert "1 pull request is open, and 1 has a comment ready" in page.text
    assert ("dry run" in admin_client.get(pull_page, follow=True).text, scene.github.writes) == (False, [])
    admin_client.post(page.request["PATH_INFO"], {"catch_up": ""})
    assert (scene.headline(pull), scene.conclusions(pull.head)) == ("Inconclusive", ["action_required"])

    admin_client.post(change, form | {"inconclusive": "passes"})
    admin_client.post(page.request["PATH_INFO"], {"catch_up": ""})
    assert scene.conclusions(pull.head) == ["action_required", "neutral"]
    admin_client.post(change, form)
    assert Link.objects.get().inconclusive == "passes"


def test_catching_up_goes_newest_first_and_leaves_writes_for_new_verdicts(link, monkeypatch):
    poked = []
    monkeypatch.setattr(going_live, "poke", lambda _link, number, **_: poked.append(number))
    for number in range(1, 15):
        state = "closed" if number == 3 else "open"
        pull = PullRequest.objects.create(repository=link.repository, number=number, state=state)
        Conversation.objects.create(link=link, number=number, pull=pull)
    going_live.start_catching_up(link)
    for writes, reached in ((0, 5), (248, 4), (300, 4), (0, 1), (0, 1)):
        Write.objects.all().delete()
        Write.objects.bulk_create(Write() for _ in range(writes))
        tasks.catch_up()
        assert poked == [number for number in range(14, reached - 1, -1) if number != 3]
