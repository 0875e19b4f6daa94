"""How fast the inbox and the follow-ups answer, with generated open pull requests, in this process."""

import io
import os
import statistics
import tempfile
import time
from pathlib import Path

import django

from tests.repos import Repo

OPEN, ROUNDS = 2000, 20
PAGES = ("inbox/", "inbox/?page=40", "inbox/?reviewer=reviewer-7&area=phi&age=7", "followups/")


def measure(folder: Path) -> None:
    from django.core.management import call_command
    from django.test import Client

    from dashboard.models import Repository
    from tests.dashboard.triage.generated import fill_inbox

    repo = Repo.create(folder / "project")
    repo.commit("Start", {"version": "0"})
    call_command("migrate", verbosity=0)
    call_command("ingest", str(repo.path), stdout=io.StringIO())
    fill_inbox(Repository.objects.get(), OPEN)
    client = Client(headers={"Host": "127.0.0.1"})
    for page in PAGES:
        walls, cpus = [], []
        for _ in range(ROUNDS):
            wall, cpu = time.perf_counter(), time.process_time()
            assert client.get(f"/r/project/{page}").status_code == 200
            walls.append(1000 * (time.perf_counter() - wall))
            cpus.append(1000 * (time.process_time() - cpu))
        print(f"{page}: median {statistics.median(walls):.0f} ms, {statistics.median(cpus):.0f} ms of CPU")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ.pop("OPWATCH_DATABASE_URL", None)
        os.environ |= {"OPWATCH_HOME": name, "DJANGO_SETTINGS_MODULE": "opwatch.settings"}
        django.setup()
        measure(Path(name))


if __name__ == "__main__":
    main()
