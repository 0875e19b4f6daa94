"""Fills an empty database with benchmark data, and times each page in it. benchmarks/pages.py runs this."""

import json
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client

from benchmarks.pages_data import BACKENDS, generate
from benchmarks.pages_history import NAME, copy_history
from dashboard.insights import charts
from dashboard.insights.models import Breakage
from dashboard.insights.planning import refresh_statistics
from dashboard.models import Branch, CaseMove, Check, OpSummary
from opwatch.management.base import migrate
from opwatch.operation.processes import loaded_application

JUDGED = 7000
REQUESTS = 20


def addresses(branch: Branch) -> dict[str, Callable[[], str]]:
    """Each call gives another address of the kind, so that no cache of one serves the next."""
    draw, root = random.Random(0), f"/r/{NAME}"
    pick = draw.choice
    judged = list(branch.verdicts.values_list("position", "verdict", "placement__change__head__sha"))
    regressions = [sha for _, verdict, sha in judged if verdict == "regression"]
    ops = list(OpSummary.objects.filter(run=OpSummary.objects.values("run")[:1]).values_list("op", flat=True))
    broken = list(Breakage.objects.values_list("case_id", "reading__placement__change__head__sha"))
    checks = list(Check.objects.values_list("pk", "head__run"))
    blaming = list(CaseMove.objects.filter(move="regressed").values_list("found_by", flat=True))
    words = ["fix", "fix bug", "add test", "layer_norm", "Chen", "修复", "support bf16 kernel", "sum"]

    def deep() -> int:
        return draw.randrange(50, branch.length)

    def between() -> str:
        base, head = sorted(draw.sample(judged, 2))
        return f"base={base[2]}&head={head[2]}"

    return {
        "front page": lambda: "/",
        "overview": lambda: f"{root}/overview/",
        "grid": lambda: f"{root}/grid/?variant={pick(BACKENDS)}&before={pick(judged)[0] + 100}",
        "changes": lambda: f"{root}/",
        "changes, deep": lambda: f"{root}/?{pick([f'before={deep()}', f'page={deep() // 50}'])}",
        "changes, filtered": lambda: (
            f"{root}/?{pick(['verdict=regression', 'verdict=unchanged', 'size=huge'])}"
        ),
        "open PRs": lambda: f"{root}/pulls/",
        "change": lambda: f"{root}/changes/{pick(judged)[2]}/",
        "change, regression": lambda: f"{root}/changes/{pick(regressions)}/",
        "regressed cases": lambda: f"/checks/{pick(blaming)}/regressed/",
        "old failures": lambda: f"/checks/{pick(checks)[0]}/already_failing/",
        "run": lambda: f"/runs/{pick(checks)[1]}/",
        "case": lambda: f"{root}/case/?id={pick(broken)[0]}",
        "case, at a change": lambda: "{}/case/?id={}&at={}".format(root, *pick(broken)),
        "ops": lambda: f"{root}/ops/",
        "op's charts": lambda: f"{root}/charts/?op={pick(ops)}",
        "compare": lambda: f"{root}/compare/?{between()}",
        "flaky": lambda: f"{root}/flaky/",
        "runners": lambda: "/runners/",
        "search": lambda: f"/search/?q={pick(words)}",
        "search, no hit": lambda: (
            f"/search/?q={pick(['zzzz', 'fix zzzz', 'fix 文档 xpu', 'abcdef1', '#999999'])}"
        ),
        "inbox": lambda: f"{root}/inbox/",
        "follow-ups": lambda: f"{root}/followups/",
        "coverage": lambda: (
            f"{root}/coverage/?page={draw.randint(1, 20)}&layer={pick(['tested', 'verified'])}"
        ),
        "op's coverage": lambda: f"{root}/ops/{pick(ops)}/",
        "coverage trends": lambda: f"{root}/coverage/trends/",
    }


def measure(branch: Branch, only: str = "") -> dict[str, dict[str, list[float]]]:
    """Milliseconds on the clock and on this process's CPU. A page's first request is left out."""
    loaded_application()
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True, is_staff=True)[0])
    times = {}
    for name, address in addresses(branch).items():
        if only not in name:
            continue
        wall, cpu = [], []
        for url in [address() for _ in range(REQUESTS + 1)]:
            charts.drawn.cache_clear()
            started, used = time.perf_counter(), time.process_time()
            status = client.get(url).status_code
            wall.append(1000 * (time.perf_counter() - started))
            cpu.append(1000 * (time.process_time() - used))
            if status != 200:
                sys.exit(f"{url} answered {status}")
        times[name] = {"wall": wall[1:], "cpu": cpu[1:]}
    return times


def database_bytes() -> int:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would have by now
            cursor.execute("SELECT pg_database_size(current_database())")
        else:
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()")
        return int(cursor.fetchone()[0])


def main(source: Path, share: float, only: str) -> None:
    migrate()
    if not Branch.objects.exists():
        with transaction.atomic():
            generate(copy_history(source, share), round(JUDGED * share))
    refresh_statistics()  # as the worker does after each fetch that brings changes
    branch = Branch.objects.get()
    sizes = {"changes": branch.length, "checks": Check.objects.count(), "bytes": database_bytes()}
    print(json.dumps(sizes | {"pages": measure(branch, only)}))
