import json
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from bot import tasks
from bot.models import Conversation, Delivery, Link
from tests.bot import description
from tests.bot.stand_in import SECRET, signed

NO_EXAMPLES = pytest.mark.skip(reason="GitHub's example payloads are in ../shared, which is absent")
EXAMPLES = sorted(description.DATA.glob("webhooks/*.json")) or [pytest.param(None, marks=NO_EXAMPLES)]


@pytest.fixture
def post(client, settings):
    settings.OPWATCH_GITHUB_WEBHOOK_SECRET = SECRET

    def send(body, headers, content_type="application/json"):
        return client.post("/github/webhook", body, content_type, headers=headers).status_code

    return send


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path and path.stem)
def test_githubs_examples_are_accepted_when_signed_and_refused_when_not(post, example):
    event, raw = example.name.partition(".")[0], example.read_bytes()
    assert post(raw, {"X-GitHub-Event": event}) == 403
    assert post(*signed(event, raw, secret="another")) == 403
    assert not Delivery.objects.exists()

    assert post(*signed(event, raw)) == 202
    assert Delivery.objects.get().outcome.startswith("Ignored")


@pytest.mark.parametrize("signature", ["", "sha256=", "sha256=é"])
def test_without_a_secret_every_webhook_is_refused(post, settings, signature):
    settings.OPWATCH_GITHUB_WEBHOOK_SECRET = ""
    assert post(*signed("ping", {}, secret="")) == 403
    assert post(b"{}", {"X-Hub-Signature-256": signature}) == 403


@pytest.mark.parametrize(
    "body", [b"", b"[", b"\xff", b"[" * 10_000, b'{"pull_request": {"number": 1e99}}'], ids=len
)
def test_a_signed_body_that_makes_no_sense_is_kept_with_the_cause(post, body):
    assert post(*signed("pull_request", body)) == 202
    assert Delivery.objects.get().outcome.startswith("Unreadable")


def test_githubs_largest_payload_is_taken_and_a_larger_one_is_not(post):
    assert post(*signed("push", b" " * (25 * 10**6) + b"{}")) == 202
    assert post(*signed("push", b" " * (27 * 10**6))) == 413


def test_a_form_encoded_delivery_is_handled_once_however_often_it_comes(scene, post):
    scene.open()
    guid, event, payload = scene.forge.events.pop()
    body, headers = signed(event, urlencode({"payload": json.dumps(payload)}).encode(), guid)
    for _ in range(3):
        assert post(body, headers, "application/x-www-form-urlencoded") == 202
    assert (Delivery.objects.get().outcome, Conversation.objects.get().refresh_asked) == ("Looking at #1.", 1)


def test_an_admin_can_replay_a_delivery_and_refresh_a_comment(scene, admin_client):
    pull = scene.open()
    scene.settle()

    def act(row, action):
        scene.forge.comments.clear()
        url = reverse(f"admin:bot_{row._meta.model_name}_changelist")
        admin_client.post(url, {"action": action, "_selected_action": [row.pk]})
        tasks.sweep()
        assert admin_client.get(f"{url}{row.pk}/change/").status_code == 200
        return scene.headline(pull)

    assert act(Delivery.objects.first(), "replay") == "No regression"
    assert act(Conversation.objects.get(), "refresh") == "No regression"
    assert f">{scene.github.remaining}<" in admin_client.get(reverse("admin:bot_link_changelist")).text


def test_a_new_link_starts_in_dry_run_whatever_the_form_says(scene, admin_client):
    Link.objects.all().delete()
    form = {
        "repository": scene.link.repository_id,
        "full_name": "owner/project",
        "language": "en",
        "live": "on",
    }
    admin_client.post(reverse("admin:bot_link_add"), form)
    assert list(Link.objects.values_list("live", "github_id")) == [(False, scene.forge.id)]


def doctor(capsys):
    capsys.readouterr()
    try:
        call_command("doctor", "--json")
    except SystemExit as end:
        assert end.code == 1  # noqa: PT017
    return {each["subject"]: each for each in json.loads(capsys.readouterr().out)["checks"]}


def test_the_doctor_names_each_fault_with_its_remedy(scene, capsys, settings):
    healthy = doctor(capsys)
    assert healthy.keys() == {
        "database",
        "broker",
        "tasks",
        "runners",
        "credentials",
        "permissions",
        "webhook",
        "sandbox",
    }
    assert "fault" not in {each["state"] for each in healthy.values()}
    assert "bubblewrap" in healthy["sandbox"]["remedy"]

    scene.forge.permissions = {"checks": "read", "contents": "write"}
    assert "checks: write, issues: read" in doctor(capsys)["permissions"]["finding"]
    settings.OPWATCH_GITHUB_KEY_FILE = settings.OPWATCH_HOME / "absent.pem"
    assert "OPWATCH_GITHUB_KEY_FILE" in doctor(capsys)["credentials"]["finding"]
    settings.OPWATCH_GITHUB_APP_ID, settings.OPWATCH_GITHUB_TOKEN = "", "mistyped"
    assert doctor(capsys)["credentials"]["state"] == "fault"


def test_a_burst_takes_one_message_and_one_that_cannot_be_handled_holds_up_no_other(scene):
    broken = Delivery.objects.create(guid="broken", form_encoded=False, packed_body=b"not compressed")
    Delivery.objects.update(received_at=timezone.now() + timedelta(minutes=1))  # so that it is still recent
    scene.open(), scene.open()
    scene.deliver()
    assert Delivery.objects.filter(handled_at=None).count() == 3

    tasks.handle_delivery(broken.pk)
    assert Conversation.objects.count() == 2
    assert Delivery.objects.get(handled_at=None) == broken
