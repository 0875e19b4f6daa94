"""The overview's card for each feature says what is stored, and leads to it."""

import html
import re

from django.utils import timezone
from django.utils.html import strip_tags

from bot.models import Conversation, Link
from changes.reviews.waiting import Reason
from dashboard.coverage.models import Assessment
from dashboard.models import Change, PullRequest
from dashboard.splits.models import Split
from dashboard.triage.models import FollowUp, Standing
from tests.dashboard.splits.stacked import merged, watched
from tests.dashboard.world import CASES, SUM, ingest
from tests.opcheck.registry.trees import FRAMEWORK


class Card:
    def __init__(self, client, id):
        self.client = client
        page = client.get("/r/project/overview/").text
        self.markup = re.search(f'<section[^>]* id="{id}">.*?</section>', page, re.S)[0]
        self.words = " ".join(html.unescape(strip_tags(re.sub("<(d[dt]|p)", r" <\1", self.markup))).split())

    def follow(self, words):
        links = re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', self.markup)
        address = next(address for address, label in links if words in html.unescape(label))
        address, _, anchor = html.unescape(address).partition("#")
        reply = self.client.get(address, follow=True)
        assert reply.status_code == 200
        assert not anchor or f'id="{anchor}"' in reply.text
        return reply.text


def test_with_nothing_to_show_each_card_says_what_will_come(client, world):
    for id, words, link in (
        ("verdicts", "once it has been run", "Compare two commits"),
        ("triage", "once this repository is linked to GitHub", "the latest"),
        ("coverage", "once some have been run", "What lacks bfloat16"),
        ("splits", "is cut into parts", "Older huge changes"),
    ):
        card = Card(client, id)
        assert words in card.words
        card.follow(link)


def test_verdicts_are_of_open_pull_requests_and_then_of_the_branch(client, world):
    world.repo.git("tag", "v1.9")
    base = world.repo.head
    world.merge({SUM: "wrong"}, "Speed up sum")
    world.repo.git("tag", "v1.10")
    ingest(world.repo)
    harmful = world.propose(20, base, {SUM: "wrong"}).pull_request
    world.propose(21, base)
    world.runner.work()
    link = Link.objects.create(repository=world.repository, full_name="owner/project")
    Conversation.objects.create(link=link, number=20, pull=harmful, text="It breaks sum.")

    card = Card(client, "verdicts")
    assert "Open PRs 2 Break an op 1" in card.words
    assert re.findall(r"#\d+|the bot's comment", card.words) == ["#20", "the bot's comment", "#21", "#1"]
    assert "It breaks sum." in card.follow("the bot's comment")
    assert SUM in card.follow("Compare v1.9 → v1.10")


def test_triage_has_the_top_of_the_inbox_and_what_is_owed(client, world):
    world.merge()
    landed, now = PullRequest.objects.get(), timezone.now()
    FollowUp.objects.create(pull=landed, text="A test will follow.", made_at=now)
    for number, reason, findings in ((20, Reason.DRAFT, 1), (21, Reason.UNREVIEWED, 2)):
        pull = world.propose(number, world.repo.head).pull_request
        stands = {"reason": reason, "waits_for": reason.party, "rank": 1 + reason.rank, "findings": findings}
        Standing.objects.update_or_create(pull=pull, defaults={"active_at": now, **stands})

    card = Card(client, "triage")
    assert "To act on 1 Findings 3 Follow-ups 1" in card.words
    assert re.search("#21 .* Not reviewed yet · 2 findings #20 .* It is a draft · 1 finding ", card.words)
    card.follow("findings")
    assert "A test will follow." in card.follow("Follow-ups")


def test_coverage_is_from_results_and_from_changes_that_have_been_scanned(client, world):
    world.merge({CASES[1]: "unsupported", SUM: "wrong"}, "Add the framework", FRAMEWORK)
    assert "#1 Add the framework +7 −0 cells" in Card(client, "coverage").words

    world.runner.work()
    Assessment.objects.all().delete()
    card = Card(client, "coverage")
    assert "Ops run on cpu 2 Failing 1" in card.words
    assert "float32 1 of 2 bfloat16 0 of 1" in card.words
    assert not Assessment.objects.exists()
    assert "/ops/sum/" in card.follow("What is wrong")


def test_splits_name_the_part_that_breaks_an_op_and_ask_for_no_split(client, repo):
    world = watched(repo)
    world.runner.rule = lambda paths: {SUM: "wrong"} if "f3.txt" in paths else {}
    change = merged(world, 3)
    world.runner.work()
    card = Card(client, "splits")
    assert "Huge and open 0 Merged lately 1" in card.words
    assert "3 files in 3 parts, 2 proven Part 3 of 3 breaks sum" in card.words
    assert re.findall(r'#part-\d"[^>]* data-state="(\w+)"', card.markup) == ["pass", "pass", "regression"]
    assert 'id="part-3"' in card.follow(change.title)

    proposed = world.propose(20, world.repo.head)
    Change.objects.filter(pk=proposed.pk).update(file_count=40, added=900)
    assert re.search(r"open 1 Merged lately 1 #20 .* 40 files, \+900 −0 #1 ", Card(client, "splits").words)
    assert not Split.objects.filter(pk=proposed.pk).exists()
