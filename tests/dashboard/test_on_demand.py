"""The line of jobs that requests have asked for."""

from contextlib import suppress

import pytest
from django.contrib.auth.models import AnonymousUser, User
from django.test import RequestFactory

from changes.git import GitError
from dashboard.on_demand import asking, tasks
from dashboard.on_demand.asking import NotReady, have_done
from dashboard.on_demand.models import Job
from opcheck.core.errors import BadInput

done = []


def note(word):
    done.append(word)


def fail(kind):
    done.append(kind)
    raise {"git": GitError, "input": BadInput, "bug": KeyError, "death": SystemExit}[kind]("the \0 cause")


def request_of(who="crawler", path="/", **extra):
    request = RequestFactory().get(path, headers={"HX-Request": "true"} if who == "watcher" else {}, **extra)
    request.user = User(username=who) if who == "member" else AnonymousUser()
    return request


@pytest.fixture
def put_in_line(monkeypatch):
    """While the worker is away. Gives how many are ahead."""
    done.clear()

    def put(who, word, function=note):
        with monkeypatch.context() as patch:
            patch.setattr(tasks.do_next, "delay", lambda _: None)
            with pytest.raises(NotReady) as waiting:
                have_done(request_of(who), function, word, wait=False)
        return waiting.value.ahead

    return put


def test_a_crawler_fills_only_its_own_places_and_goes_last(put_in_line, django_assert_num_queries):
    most = asking.MOST_WAITING
    assert [put_in_line("crawler", n) for n in [*range(most), 3]] == [*range(most), 3]
    with django_assert_num_queries(2):  # neither writes
        assert put_in_line("crawler", "one too many") is None
    assert [put_in_line(*each) for each in [("watcher", "open"), ("watcher", 5), ("member", 7)]] == [0, 0, 0]

    tasks.sweep()
    assert done == [7, 5, "open", *(n for n in range(most) if n not in (5, 7))]
    assert not Job.objects.exists()


def test_a_program_waits_for_the_worker_where_a_page_does_not(put_in_line, monkeypatch):
    put_in_line("crawler", "asked")
    monkeypatch.setattr(asking, "PAGE_WAITS_SECONDS", 0)
    meanwhile = {"HTTP_ACCEPT": "text/html", "opwatch.sleep": lambda _: tasks.sweep()}
    with pytest.raises(NotReady):
        have_done(request_of(**meanwhile), note, "asked")
    have_done(request_of(path="/api/v1/", **meanwhile), note, "asked")
    assert done == ["asked"]


@pytest.mark.parametrize(("kind", "raised"), [("git", GitError), ("input", BadInput), ("bug", RuntimeError)])
def test_a_failure_is_told_once_and_holds_up_no_other(put_in_line, kind, raised):
    put_in_line("crawler", kind, fail)
    put_in_line("crawler", "next")
    tasks.sweep()
    for tries in (1, 2):
        with pytest.raises(raised, match="cause"):
            have_done(request_of(), fail, kind)
        assert (done.count(kind), done.count("next")) == (tries, 1)


def test_a_job_that_kills_the_worker_is_given_up(put_in_line):
    put_in_line("crawler", "death", fail)
    put_in_line("crawler", "next")
    for _ in range(tasks.MOST_TRIES + 1):
        with suppress(SystemExit):
            tasks.do_next(False)
    assert done == ["death"] * tasks.MOST_TRIES + ["next"]
