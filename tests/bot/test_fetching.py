"""Fetching from GitHub: private repositories, and what a fetch receives and holds."""

import subprocess

import pytest
from django.core.management import call_command
from django.urls import reverse

from bot.connecting import fetching, tasks
from changes.git import GitError
from changes.sources import Source
from dashboard.ingest.updating import fetch_branches, ingest
from dashboard.models import Repository
from runner.locks import try_lock


def is_private():
    return Repository.objects.get().private


def test_a_private_repository_is_fetched_with_a_token_that_is_left_nowhere(
    app, github, repo, tmp_path, monkeypatch, caplog
):
    github.private, commands, run = True, [], subprocess.run
    (tmp_path / "config").write_text(f"[credential]\nhelper = store --file={tmp_path / 'stored'}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_TRACE_CURL", str(tmp_path / "trace"))
    monkeypatch.setattr(subprocess, "run", lambda args, **rest: commands.append(args) or run(args, **rest))
    caplog.set_level("DEBUG")
    repo.commit("Start")
    branch = ingest(Repository(name="project", source=f"{github.url}/owner/project.git"), None)

    assert (branch.tip, is_private()) == (repo.head, True)
    [token] = github.tokens
    assert token not in f"{commands} {caplog.text} {Repository.objects.values().get()}"
    assert not any(token.encode() in each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())


def test_the_token_is_lent_for_our_github_alone(link, github):
    assert github.accepts(fetching.token_for(f"{github.url}/owner/project"))
    host = github.url.removeprefix("http://")
    for url in ("http://127.0.0.1:1", f"http://{host}@127.0.0.1:1", f"https://{host}", f"http://me@{host}"):
        assert fetching.token_for(f"{url}/owner/project.git") == ""


def test_a_repository_that_the_app_cannot_see_says_so(app, github):
    github.private, github.registry.installed = True, False
    with pytest.raises(GitError, match="the App is not installed on it"):
        Source(f"{github.url}/owner/project.git").find_branch(None)


def test_what_took_the_servers_own_credentials_is_private_unless_an_admin_says_otherwise(github, repo):
    github.private = True
    repo.commit("Start")
    url = f"{github.url}/owner/project.git".replace("//", "//me:user-token@")
    call_command("ingest", url)
    assert is_private()
    call_command("ingest", url, "--public")
    Repository.objects.keep_private()
    assert not is_private()


def test_credentials_are_needed_where_a_stranger_is_refused(github, repo, monkeypatch, tmp_path):
    url = f"{github.url}/owner/project.git"
    assert not Source(url.replace("//", "//me:user-token@")).needs_credentials()
    assert (Source("git@example.com:a/b").needs_credentials(), Source("/srv/a").needs_credentials()) == (
        True,
        False,
    )
    github.private = True
    repo.commit("Start")
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login me password user-token\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert (Source(url).find_branch(None)[0], Source(url).needs_credentials()) == ("main", True)


def test_a_repository_follows_github_into_private_until_an_admin_unticks_it(
    link, github, admin_client, monkeypatch
):
    monkeypatch.setattr("dashboard.tasks.fetch.delay", lambda _: None)

    def save(**box):
        form = {"name": "project", "source": link.repository.source, "branches-TOTAL_FORMS": 0}
        url = reverse("admin:dashboard_repository_change", args=[link.repository_id])
        assert admin_client.post(url, form | {"branches-INITIAL_FORMS": 0} | box).status_code == 302

    assert not is_private()
    github.private = True
    tasks.identify_all()
    save(**{"initial-private": "False"})  # a form that was opened before
    assert is_private()
    save(**{"initial-private": "True"})
    tasks.identify_all()
    assert not is_private()
    for github.private in (False, True):  # that choice was about the last time
        tasks.identify_all()
    assert is_private()


def test_a_fetch_receives_no_other_pull_requests_ref_and_holds_no_lock(github, repo, settings):
    repo.commit("Start")
    refs = "".join(f"{repo.head} refs/pull/{number}/head\n" for number in range(1500, 2500))
    (repo.path / ".git" / "packed-refs").write_text(refs)
    repository = Repository(name="project", source=f"{github.url}/owner/project.git", preset="custom")
    ingest(repository, "main")
    source, mirrors, free = Source(repository.source), settings.OPWATCH_HOME / "mirrors", []

    def look_at_the_lock():
        with source.mirror(mirrors).with_suffix(".lock").open() as lock:
            free.append(try_lock(lock))

    github.on_git = look_at_the_lock
    repo.commit("Next")
    fetch_branches(repository)
    source.fetch_pull(2000, mirrors)
    assert (repository.branches.get().tip, set(free)) == (repo.head, {True})
    assert github.git_bytes < len(refs) / 10


def test_a_page_of_a_repository_stands_for_it():
    for page in ("pull/12", "pulls", "tree/release/2.6", "?tab=readme"):
        parsed = Source.parse(f"https://git.example.com/owner/name/{page}", "https://git.example.com")
        assert parsed.location == "https://git.example.com/owner/name.git"
