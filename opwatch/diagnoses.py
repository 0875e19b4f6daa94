"""What `opwatch doctor` looks at."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from django.conf import settings
from django.db import DatabaseError, connection
from django.urls import reverse

from bot import manifest
from bot.github import credentials, replies, transport
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.models import Delivery, Link
from dashboard import disk
from dashboard.insights.queries.readiness import readiness
from dashboard.lacks import Need, headline, no_runner
from dashboard.models import Repository, Runner
from opwatch.advice import pasteable
from opwatch.management.base import migrate
from opwatch.operation import task_ages
from runner import broker
from runner.redaction import redact


@dataclass(frozen=True)
class Diagnosis:
    state: Literal["ok", "note", "fault"]
    subject: str
    finding: str
    remedy: str = ""


def diagnose() -> Iterator[Diagnosis]:
    yield from _disks()
    try:
        migrate()
    except (DatabaseError, OSError) as error:
        remedy = f"Check the disk and the files in {settings.OPWATCH_HOME}."
        if connection.vendor == "postgresql":
            remedy = "Check OPWATCH_DATABASE_URL, and that PostgreSQL runs."
        yield Diagnosis("fault", "database", str(error).partition("\n")[0], remedy)
        return
    yield Diagnosis("ok", "database", "It opens, and is up to date.")
    yield from _brokers()
    yield from _tasks()
    yield from _runners()
    links = list(Link.objects.select_related("repository"))
    if not (transport.is_app() or settings.OPWATCH_GITHUB_TOKEN):
        remedy = (
            f"Create an App at {_page('connect')}, or set OPWATCH_GITHUB_APP_ID and OPWATCH_GITHUB_KEY_FILE."
        )
        yield Diagnosis("fault" if links else "note", "credentials", "There are none for GitHub.", remedy)
    elif links:
        for link in links:
            yield from _access(link)
    else:
        yield Diagnosis(
            "note", "credentials", "No repository is linked.", f"Choose one at {_page('connect')}"
        )
    if links:
        yield _webhook()
        yield _sandbox()


def _disks() -> Iterator[Diagnosis]:
    remedy = "Make room, or enlarge it. Work goes on by itself, with no restart."
    for name, room in disk.rooms().items():
        counts = {"MiB": room.bytes / 2**20, "inodes": room.files}
        free = " and ".join(f"{count:,.0f} {unit}" for unit, count in counts.items() if count < math.inf)
        if room.is_full:
            yield Diagnosis("fault", "disk", f"The disk of the {name} is full: {free} are free.", remedy)
        elif room.is_low:
            yield Diagnosis(
                "note", "disk", f"The disk of the {name} is nearly full: {free} are free.", remedy
            )
    if disk.state() == "full" and not disk.is_full():
        remedy = "If this lasts, check quotas, the temporary folder, and the database's own disk."
        yield Diagnosis("fault", "disk", "A write has just been refused as a disk was full.", remedy)


def _brokers() -> Iterator[Diagnosis]:
    for name, url in (
        ("server's", settings.OPWATCH_BROKER_URL),
        ("runners'", settings.OPWATCH_RUNNER_BROKER_URL),
    ):
        try:
            with broker.connect(url).connection_for_write() as connection:
                connection.SimpleQueue("doctor").qsize()
        except Exception as error:  # each transport has errors of its own
            cause = redact(str(error).partition("\n")[0])
            remedy = (
                "Stop Opwatch and delete its file"
                if broker.is_sqlite(url)
                else "Check its URL, or restart it"
            )
            yield Diagnosis("fault", "broker", f"The {name}: {cause}", f"{remedy}; it holds no state.")
        else:
            yield Diagnosis("ok", "broker", f"The {name} answers.")


def _tasks() -> Iterator[Diagnosis]:
    remedy = "Check that `opwatch serve` runs, or else the scheduler and a worker for this queue."
    for queue, age in task_ages.ages().items():
        if age == math.inf:
            yield Diagnosis("note", "tasks", f"No worker has served the queue {queue.name} yet.", remedy)
        elif age > queue.late_after_seconds:
            finding = f"Those in the queue {queue.name} have waited for up to {age:,.0f} s."
            yield Diagnosis("fault", "tasks", finding, remedy)
        else:
            yield Diagnosis("ok", "tasks", f"Those in the queue {queue.name} wait for {age:.0f} s.")


def _runners() -> Iterator[Diagnosis]:
    for runner in Runner.objects.exclude(fault="").exclude(token_digest=""):
        yield Diagnosis(
            "fault", "runners", f"{runner} is out of service: {runner.fault}", "Mend that, and restart it."
        )
    for repository in Repository.objects.all():
        found = readiness(repository).lacks
        for lack in found:
            said = f"{headline(repository.name, repository.config)} {lack.finding}", pasteable(lack.remedy)
            is_runner = lack.need is Need.RUNNER
            yield Diagnosis("fault", "runners", *said) if is_runner else Diagnosis("note", "setup", *said)
        backends = {recipe.backend for recipe in repository.recipes.values() if not recipe.upload}
        for backend in sorted(backends):
            if no_runner(backend) not in found:
                yield Diagnosis("ok", "runners", f"{repository} has a {backend} runner.")


def _access(link: Link) -> Iterator[Diagnosis]:
    github = GitHub(link)
    try:
        yield Diagnosis("ok", "credentials", f"GitHub knows Opwatch as {github.login}.")
        if transport.is_app():
            lacking = _lacking(github.installation(), link)
            github.identify()
        else:
            lacking = {} if github.identify().permissions.get("push") else {"push": "write access"}
    except GitHubError as error:
        remedy = "Check the token, or the App's id and key."
        if error.status == 404:
            remedy = f"Check the name, and install the App on {link} or give the token access to it."
        yield Diagnosis("fault", "credentials", f"{link}: {error}", remedy)
        return
    finding = f"On {link} it lacks {', '.join(lacking.values())}."
    if lacking.keys() - manifest.FOR_MERGE_QUEUES:
        yield Diagnosis("fault", "permissions", finding, "Grant that on GitHub.")
    elif lacking:
        yield Diagnosis("note", "permissions", finding, "Grant that on GitHub if a branch has a merge queue.")
    else:
        yield Diagnosis("ok", "permissions", f"It has what it needs on {link}.")
    if not link.live:
        yield Diagnosis(
            "note", "permissions", f"{link} is in dry run.", f"Go live at {_page('live', link.pk)}"
        )


def _lacking(installation: replies.Installation, link: Link) -> dict[str, str]:
    """By GitHub's name for it. An App without a webhook has no events at all, and is polled."""
    needed = manifest.PERMISSIONS | ({"contents": "write"} if link.publishes_stacks else {})
    lacking = {
        name: f"{name}: {level}"
        for name, level in needed.items()
        if installation.permissions.get(name) not in (level, "write")
    }
    heard = installation.events or manifest.EVENTS
    return lacking | {event: f"the event {event}" for event in manifest.EVENTS if event not in heard}


def _page(name: str, *args: int) -> str:
    return f"{settings.OPWATCH_PUBLIC_URL}{reverse(f'admin:bot_link_{name}', args=args)}"


def _webhook() -> Diagnosis:
    address = f"{settings.OPWATCH_PUBLIC_URL}/github/webhook"
    if not credentials.webhook_secrets():
        remedy = f"For quicker answers set OPWATCH_GITHUB_WEBHOOK_SECRET, and have GitHub send to {address}"
        return Diagnosis(
            "note", "webhook", "No secret is set, so all are refused and only polling works.", remedy
        )
    if latest := Delivery.objects.values_list("received_at", flat=True).last():
        return Diagnosis("ok", "webhook", f"The last signed one came at {latest:%F %T} UTC.")
    return Diagnosis(
        "note",
        "webhook",
        "No signed one has come.",
        f"Check that GitHub sends to {address} with this secret.",
    )


def _sandbox() -> Diagnosis:
    if names := [runner.name for runner in Runner.objects.attached() if runner.profile.sandboxed]:
        return Diagnosis("ok", "sandbox", f"It works on {', '.join(names)}.")
    remedy = "Install bubblewrap, and start runners with OPWATCH_RUNNER_SANDBOX=bubblewrap."
    return Diagnosis(
        "note", "sandbox", "No attached runner has one, so no stranger's pull request can run.", remedy
    )
