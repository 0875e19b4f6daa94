"""One token, and the replies that it has paid for, serve every thread and process."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from bot.github import replies, transport
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from tests.bot.forge import Pull


@pytest.fixture
def later(monkeypatch):
    now = timezone.now
    return lambda **time: monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(**time))


def read_repository(etag=""):
    return transport.send(7, "GET", "/repos/owner/project", {}, {"If-None-Match": etag}, None)


def open_pull(github):
    return github.forge.pulls.setdefault(1, Pull(1, "A proposal", None))


def comments(link):
    return [each.body for each in GitHub(link).all("issues/1/comments", replies.Comment, per_page=2)]


def test_threads_that_start_together_mint_one_token_and_share_its_etags(github, link):
    github.expire_tokens()
    with ThreadPoolExecutor(8) as pool:
        [etag] = {each.headers["etag"] for each in pool.map(read_repository, [""] * 8)}
    with ThreadPoolExecutor(8) as pool:
        assert {each.status for each in pool.map(read_repository, [etag] * 8)} == {304}
    assert len(github.tokens) == 2


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_token_that_another_process_minted_is_used_here(github, link):
    github.expire_tokens()
    other = multiprocessing.get_context("fork").Process(target=read_repository)
    other.start()
    other.join()
    assert len(github.tokens) == 2
    assert (read_repository().status, len(github.tokens)) == (200, 2)


def test_a_token_is_kept_for_nearly_its_hour_and_replaced_before_it_is_refused(github, link, later):
    etag = read_repository().headers["etag"]
    later(minutes=55)
    assert read_repository(etag).status == 304
    later(minutes=59)
    before = len(github.requests)
    assert read_repository(etag).status == 200
    assert [verb for verb, _ in github.requests[before:]] == ["POST", "GET"]


def test_a_write_whose_token_was_revoked_is_made_once(github, link):
    open_pull(github)
    github.expire_tokens()
    GitHub(link).write("POST", "issues/1/comments", {"body": "Once"})
    assert comments(link) == ["Once"]


def test_an_uninstalled_app_does_not_pass_for_a_missing_pull_request(github, link):
    github.expire_tokens()
    github.fail_once("POST", "/access_tokens", 404)
    with pytest.raises(GitHubError) as refusal:
        GitHub(link).get("pulls/1", replies.Pull)
    assert (refusal.value.status, link.installation_id) == (401, None)


def test_no_file_holds_the_token_and_a_damaged_one_is_replaced(github, link, settings):
    [token] = github.tokens
    files = [each for each in settings.OPWATCH_HOME.rglob("*") if each.is_file()]
    assert not any(token.encode() in each.read_bytes() for each in files)
    (settings.OPWATCH_HOME / "github" / "token-7").write_text("half of")
    assert (read_repository().status, len(github.tokens)) == (200, 2)


def test_a_list_is_always_whole_and_only_its_changed_pages_are_paid_for(github, link):
    pull, said, costs = open_pull(github), [], []
    for number in range(5):
        said.append(github.forge.comment(pull, str(number))["body"])
        assert comments(link) == said
        remaining = github.remaining
        assert comments(link) == said
        costs.append(remaining - github.remaining)
    assert costs == [0, 1, 0, 1, 0]  # a full last page cannot tell whether another follows
