import re
from datetime import timedelta

import pytest
from django.contrib import admin
from django.urls import reverse
from django.utils import timezone

from dashboard import tasks
from dashboard.models import Attempt, Change, Mute, Repository, Run, Runner
from tests.dashboard.world import SUM, change_at

NO_BRANCHES = {"branches-TOTAL_FORMS": 0, "branches-INITIAL_FORMS": 0}


def act(client, row, action):
    url = reverse(f"admin:dashboard_{row._meta.model_name}_changelist")
    return client.post(url, {"action": action, "_selected_action": [row.pk]}, follow=True)


def mute(client, world, **fields):
    expiry = timezone.now() + timedelta(days=2)
    form = {"repository": world.repository.pk, "pattern": "sum/*", "reason": "A known race"}
    form |= {"expires_at_0": f"{expiry:%F}", "expires_at_1": "00:00"}
    return client.post(reverse("admin:dashboard_mute_add"), form | fields)


def test_every_admin_page_opens(admin_client, world):
    world.merge({SUM: "wrong"})
    world.runner.work()
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert admin_client.get(reverse(f"{name}_changelist"), {"q": "1"}).status_code == 200
        if row := model.objects.last():
            assert admin_client.get(reverse(f"{name}_change", args=[row.pk])).status_code == 200


def test_a_repository_is_added_read_and_deleted(admin_client, repo):
    repo.commit("Start", {"tinygrad/tensor.py": ""})
    form = {"name": "mine", "source": f" {repo.path} ", "watched": "on", **NO_BRANCHES}
    admin_client.post(reverse("admin:dashboard_repository_add"), form)
    assert Repository.objects.get().preset == "tinygrad"
    assert Change.objects.count() == 1

    repo.commit("New")
    tasks.fetch_watched()
    url = reverse("admin:dashboard_repository_delete", args=[Repository.objects.get().pk])
    admin_client.post(url, {"post": "yes"})
    assert not Change.objects.exists()


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("source", "/no/such/clone", "no such path"),
        ("overrides", "\r\nx =\r\n", "not valid TOML"),
        ("adapter", "def", "not valid Python"),
        ("name", "a/b", "A name has"),
    ],
)
def test_a_mistake_in_a_repository_is_shown_at_its_field(admin_client, repo, field, value, cause):
    repo.commit("Start")
    form = {"name": "mine", "source": repo.path, **NO_BRANCHES, field: value}
    reply = admin_client.post(reverse("admin:dashboard_repository_add"), form)
    assert cause in reply.context["adminform"].form.errors[field][0]
    assert not Repository.objects.exists()


def test_a_token_is_shown_once_and_works_until_revoked(admin_client):
    page = admin_client.post(reverse("admin:dashboard_runner_add"), {"name": "gpu-1"}).text
    token = re.search(r"OPWATCH_RUNNER_TOKEN=(\S+)", page)[1]
    runner = Runner.with_token(token)
    assert token not in str(Runner.objects.values().get())

    act(admin_client, runner, "revoke_token")
    assert Runner.with_token(token) is None


def test_reruns_and_cancellations_are_kept_with_who_asked(admin_client, world):
    sha = world.merge()
    world.runner.work()
    run = Run.objects.get(commit__sha=sha)

    assert "no case has failed" in act(admin_client, change_at(sha), "rerun_failed").text
    act(admin_client, run, "rerun")
    assert world.verdicts(sha) == ["pending"]
    act(admin_client, run, "cancel")

    assert [(each.state, each.asked_by) for each in run.attempts.all()] == [
        ("done", ""),
        ("cancelled", "admin"),
    ]
    assert world.verdicts(sha) == ["unchanged"]


def test_old_history_can_be_run_on_demand(admin_client, world):
    act(admin_client, Change.objects.get(), "full_tier")
    assert Attempt.objects.get().run.tier == "full"


def test_a_mute_lifts_the_blame_and_says_why_until_it_is_deleted(admin_client, world):
    sha = world.merge({SUM: "wrong"})
    world.runner.work()
    mute(admin_client, world)
    assert world.verdicts(sha) == ["unchanged"]
    assert "A known race" in admin_client.get(change_at(sha).get_absolute_url()).text

    admin_client.post(reverse("admin:dashboard_mute_delete", args=[Mute.objects.get().pk]), {"post": "yes"})
    assert world.verdicts(sha) == ["regression"]


def test_an_expired_mute_covers_no_new_change(admin_client, world):
    mute(admin_client, world)
    Mute.objects.update(expires_at=timezone.now())
    sha = world.merge({SUM: "wrong"})
    world.runner.work()
    assert world.verdicts(sha) == ["regression"]


@pytest.mark.parametrize(
    "fields", [{"pattern": "summ/*"}, {"variant": "cuda"}, {"reason": " "}, {"expires_at_0": "2001-01-01"}]
)
def test_a_mute_that_would_do_nothing_is_refused(admin_client, world, fields):
    assert mute(admin_client, world, **fields).context["errors"]
    assert not Mute.objects.exists()


def test_a_mute_goes_on_covering_its_change_after_it_expires(admin_client, world):
    mute(admin_client, world)
    muted, child = world.merge({SUM: "wrong"}), world.merge({SUM: "wrong"})
    world.runner.work()
    Mute.objects.update(expires_at=timezone.now())
    act(admin_client, change_at(child), "rerun")
    world.runner.work()
    assert world.verdicts(muted) == ["unchanged"]
