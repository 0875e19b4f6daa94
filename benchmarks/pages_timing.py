"""Fills an empty database with benchmark data, and times each page in it. benchmarks/pages.py runs this."""

import json
import random
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models.functions import Length
from django.test import Client

from benchmarks.metering import counted_queries, cpu_clock
from benchmarks.pages_data import BACKENDS, REPORTS_EVERY, generate
from benchmarks.pages_details import add_details
from benchmarks.pages_history import NAME, copy_history
from dashboard.coverage.matrix import QUESTIONS
from dashboard.insights import charts
from dashboard.insights.models import Breakage
from dashboard.insights.planning import refresh_statistics
from dashboard.models import Attempt, Branch, CaseMove, Check, Diff, EditedCode, OpSummary
from dashboard.splits.models import Part
from opwatch.celery import app
from opwatch.management.base import migrate
from opwatch.operation.processes import loaded_application

JUDGED = 7000
REQUESTS = 20


def addresses(branch: Branch) -> dict[str, Callable[[], str]]:
    """Each call gives another address of the kind, so that no cache of one serves the next."""
    draw, root = random.Random(0), f"/r/{NAME}"
    pick = draw.choice
    judged = list(branch.verdicts.values_list("position", "verdict", "placement__change__head__sha"))
    reported = Check.objects.filter(excerpt__isnull=False)
    regressions = list(reported.filter(verdict="regression").values_list("change__head__sha", flat=True))
    ops = list(OpSummary.objects.filter(run=OpSummary.objects.values("run")[:1]).values_list("op", flat=True))
    breakages = Breakage.objects.filter(reading__of__in=reported)
    broken = list(breakages.values_list("case_id", "reading__placement__change__head__sha", "lane__variant"))
    checks = list(reported.values_list("pk", "head__run"))
    whole = [sha for position, _, sha in judged if position % REPORTS_EVERY == 0]
    traced = list(EditedCode.objects.values_list("change", "change__head__sha"))
    diffs = Diff.objects.filter(change__edited_code__isnull=False).values_list("change", "files")
    files = [(pk, quote(file["path"])) for pk, own in diffs for file in own]
    parts = list(Part.objects.values_list("split", "number", "split__change__head__sha"))
    blaming = list(
        CaseMove.objects.filter(move="regressed", found_by__in=reported).values_list("found_by", flat=True)
    )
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
        "change": lambda: f"{root}/changes/{pick(whole)}/",
        "change, regression": lambda: f"{root}/changes/{pick(regressions)}/",
        "change, changed code": lambda: f"{root}/changes/{pick(traced)[1]}/",
        "change, huge": lambda: f"{root}/changes/{pick(parts)[2]}/",
        "file's diff": lambda: "{}/diffs/{}/?path={}".format(root, *pick(files)),
        "change's triage": lambda: f"{root}/triage/{pick(traced)[0]}/",
        "change's coverage": lambda: f"{root}/coverage/changes/{pick(traced)[0]}/",
        "split": lambda: f"{root}/splits/{pick(parts)[0]}/",
        "split's part": lambda: "{}/splits/{}/{}/".format(root, *pick(parts)),
        "lineage": lambda: f"{root}/lineage/?page={draw.randint(1, 5)}",
        "regressed cases": lambda: f"/checks/{pick(blaming)}/regressed/",
        "old failures": lambda: f"/checks/{pick(checks)[0]}/already_failing/",
        "run": lambda: f"/runs/{pick(checks)[1]}/",
        "case": lambda: f"{root}/case/?id={pick(broken)[0]}",
        "case, at a change": lambda: "{}/case/?id={}&at={}&variant={}".format(root, *pick(broken)),
        "ops": lambda: f"{root}/ops/",
        "op's charts": lambda: f"{root}/charts/?op={pick(ops)}",
        "compare": lambda: f"{root}/compare/?{between()}",
        "compare, offers": lambda: f"{root}/compare/",
        "setup": lambda: f"{root}/setup/",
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
        "coverage, lacks": lambda: (
            f"{root}/coverage/?question=lacks&device={pick(['', 'cpu', 'cuda', 'rocm'])}"
            f"&dtype={pick(['', 'bfloat16', 'float16', 'int8'])}&page={draw.randint(1, 3)}"
        ),
        "coverage, questions": lambda: f"{root}/coverage/?question={pick(list(QUESTIONS))}",
        "coverage, search": lambda: f"{root}/coverage/?q={pick(['norm', 'paddle.matmul', 'conv', 'zzzz'])}",
        "op's coverage": lambda: f"{root}/ops/{pick(ops)}/",
        "coverage trends": lambda: f"{root}/coverage/trends/",
    }


def measure(branch: Branch, only: str = "") -> dict[str, dict[str, list[float]]]:
    """Milliseconds on the clock and on the CPU, and queries. A page's first request is left out."""
    loaded_application()
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True, is_staff=True)[0])
    cpu_seconds, pages = cpu_clock(), {}
    for name, address in addresses(branch).items():
        if not re.search(only, name):
            continue
        app.conf.task_always_eager = True  # what it leaves to the worker is done once, and then stored
        client.get(first := address())
        app.conf.task_always_eager = False
        times: dict[str, list[float]] = {"wall": [], "cpu": [], "queries": []}
        for url in [first, *(address() for _ in range(REQUESTS))]:
            charts.drawn.cache_clear()
            with counted_queries() as queries:
                used, started = cpu_seconds(), time.perf_counter()
                status = client.get(url).status_code
                times["wall"].append(1000 * (time.perf_counter() - started))
                times["cpu"].append(1000 * (cpu_seconds() - used))
            times["queries"].append(len(queries))
            if status != 200:
                sys.exit(f"{url} answered {status}")
        pages[name] = {key: own[1:] for key, own in times.items()}
    return pages


def bytes_left_out() -> int:
    """Of the reports that were not stored."""
    heads = Attempt.objects.filter(pk__in=Check.objects.values("head"))
    size = Length("packed_report") + Length("packed_index") + Length("packed_outline")
    sample = list(heads.filter(packed_index__isnull=False).values_list(size, flat=True)[:30])
    return sum(sample) // len(sample) * heads.filter(packed_index=None).count()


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
    add_details(Branch.objects.get())
    refresh_statistics()  # as the worker does after each fetch that brings changes
    branch = Branch.objects.get()
    sizes = {"changes": branch.length, "checks": Check.objects.count(), "bytes": database_bytes()}
    sizes["left_out"] = bytes_left_out()
    print(json.dumps(sizes | {"pages": measure(branch, only)}))
