import pytest
from django.core.management import call_command

from dashboard.models import Attempt, Check, Repository, Run
from opcheck.core import report_json
from tests.dashboard.world import SUM, change_at, done, report_of

MARKUP = "<script>alert(1)</script>{{ 7 }}"


def pages(sha):
    check = change_at(sha).checks.get()
    return [
        "/",
        "/r/project/",
        "/runners/",
        change_at(sha).get_absolute_url(),
        f"/checks/{check.pk}/regressed/",
        check.head.run.get_absolute_url(),
    ]


@pytest.fixture
def regression(world):
    sha = world.merge({SUM: "wrong"}, "Speed up sum")
    world.runner.work()
    return sha


def test_a_regression_shows_what_went_wrong_and_where(client, regression):
    page = client.get("/r/project/pull/1/", follow=True).text
    for expected in (
        "Speed up sum",
        SUM,
        ">1.25<",
        ">1.5<",
        "250×",
        "out[2, 17]",
        "4×33",
        f"opcheck repro {SUM}",
    ):
        assert expected in page
    assert "hx-trigger" not in page


def test_a_pending_page_refreshes_itself(client, world):
    assert "hx-trigger" in client.get(change_at(world.merge()).get_absolute_url()).text


def test_the_list_filters_by_verdict_and_by_size(client, world, regression):
    world.merge({SUM: "wrong"}, "Add a table", {"table": "row\n" * 1000})

    def titles(query):
        return [row.change.title for row in client.get(f"/r/project/?{query}").context["rows"]]

    assert titles("") == titles("page=x&verdict=x&size=x") == ["Add a table", "Speed up sum", "Start"]
    assert titles("verdict=regression") == ["Speed up sum"]
    assert titles("size=huge") == ["Add a table"]


def test_shared_blame_is_said_on_both_changes(client, world):
    shas = world.merge("SyntaxError"), world.merge({SUM: "wrong"})
    world.runner.work()
    first, second = (client.get(change_at(sha).get_absolute_url()).text for sha in shas)
    assert "shares the blame" in first
    assert "share the blame" in second


def test_a_failed_build_shows_its_log(client, world):
    sha = world.merge(
        lambda job: {"ending": "failed", "problem": "The build failed.", "log": "no such header"}
    )
    world.runner.work()
    assert world.verdicts(sha) == ["inconclusive"]
    assert "no such header" in client.get(change_at(sha).get_absolute_url()).text


def test_a_run_gives_its_log_and_its_report(client, regression):
    attempt = Check.objects.get().head
    assert client.get(f"/attempts/{attempt.pk}/log.txt").text == "a log"
    assert report_json.loads(client.get(f"/attempts/{attempt.pk}/report.json").content) == attempt.report


def test_what_people_and_frameworks_write_stays_text(admin_client, world):
    def outcome(job):
        return done(report_of({SUM: "error"}, repeats=job.selection.repeats, message=MARKUP), log=MARKUP)

    sha = world.merge(outcome, MARKUP, {MARKUP: "x"})
    world.runner.work()
    texts = [admin_client.get(url).text for url in pages(sha)]
    assert not any(MARKUP in text for text in texts)
    assert sum("&lt;script&gt;alert(1)&lt;/script&gt;{{ 7 }}" in text for text in texts) == 5


def test_a_private_repository_needs_a_login_everywhere(client, admin_client, world, regression):
    world.merge()
    Repository.objects.update(private=True)
    attempt = Attempt.objects.first().pk
    listings = {"/", "/runners/"}
    for url in [
        *pages(regression),
        "/r/project/pull/1/",
        f"/attempts/{attempt}/log.txt",
        f"/attempts/{attempt}/report.json",
    ]:
        reply = client.get(url)
        assert "project" not in reply.text if url in listings else reply.status_code == 404
        assert admin_client.get(url, follow=True).status_code == 200


@pytest.mark.parametrize(
    "url",
    [
        "/r/x/",
        "/r/project/?branch=x",
        "/r/project/changes/zz/",
        "/r/project/pull/99999999999999999999/",
        "/runs/999/",
    ],
)
def test_an_address_that_leads_nowhere_is_not_found(client, world, url):
    assert client.get(url, follow=True).status_code == 404


def test_only_those_permitted_can_rerun(client, django_user_model, regression):
    urls = f"/changes/{change_at(regression).pk}/rerun/", f"/runs/{Run.objects.first().pk}/rerun/"
    assert {client.post(url).status_code for url in urls} == {403}
    client.force_login(django_user_model.objects.create_user("reader", is_staff=True))
    assert {client.post(url).status_code for url in urls} == {403}
    assert not Attempt.objects.active().exists()


def test_the_models_have_their_migrations():
    call_command("makemigrations", "--check", "--dry-run")
