"""The queues of the server's own tasks. Each has a process of its own, so none can hold up another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Queue:
    name: str
    on_broker: str
    threads: int
    niceness: int
    """Not the lowest priority, since a starved process may hold a lock that the others wait for."""
    late_after_seconds: int
    tasks: tuple[str, ...]


VERDICTS = Queue(
    "verdicts",
    on_broker="verdicts",
    threads=8,
    niceness=0,
    late_after_seconds=60,
    tasks=(
        "bot.connecting.tasks.catch_up",
        "bot.connecting.tasks.identify_all",
        "bot.connecting.tasks.link_repository",
        "bot.connecting.tasks.start_link",
        "bot.tasks.attend",
        "bot.tasks.handle_delivery",
        "bot.tasks.poll_all",
        "bot.tasks.poll_link",
        "bot.tasks.sweep",
        "dashboard.coverage.edited_kernels.scan_kernels",
        "dashboard.coverage.narrowing.narrow",
        "dashboard.tasks.fetch",
        "dashboard.tasks.fetch_watched",
        "dashboard.tasks.judge",
        "dashboard.tasks.nightly",
        "dashboard.tasks.sweep",
        "opwatch.tasks.pulse",  # the schedule sends one to each queue
        "opwatch.tasks.tend_broker",
    ),
)
"""Fetching, judging and the bot."""

BACKGROUND = Queue(
    "background",
    on_broker="celery",  # the first release's only queue: what is left in it may be a thousand splits
    threads=4,
    niceness=5,
    late_after_seconds=900,
    tasks=(
        "dashboard.coverage.tasks.assess_history",
        "dashboard.coverage.tasks.assess_news",
        "dashboard.insights.tasks.catch_up",
        "dashboard.lineage.tasks.trace_untraced",
        "dashboard.splits.tasks.advance_searches",
        "dashboard.splits.tasks.split_changes",
        "dashboard.splits.tasks.start_searches",
        "dashboard.splits.tasks.sweep",
        "dashboard.triage.tasks.read_changes",
        "dashboard.triage.tasks.review_followups",
        "opwatch.tasks.remove_old",
    ),
)
"""What the server works out by itself, and no verdict waits for."""

VISITORS = Queue(
    "visitors",
    on_broker="visitors",
    threads=3,  # for members, for everyone else, and one that stays free for pulses
    niceness=10,
    late_after_seconds=900,
    tasks=("dashboard.on_demand.tasks.do_next", "dashboard.on_demand.tasks.sweep"),
)
"""What a page or the API was asked for, and did not have."""

QUEUES = {queue.name: queue for queue in (VERDICTS, BACKGROUND, VISITORS)}
"""The most urgent first."""

ROUTES = {task: {"queue": queue.on_broker} for queue in QUEUES.values() for task in queue.tasks}

PULSE_SECONDS = 5
