"""Which tests run where, and in what order."""

SLOW = (
    "gpu/test_compile.py",
    "opwatch/test_verify.py",
    "opwatch/test_serve.py",
    "gpu/test_kernels.py",
    "dashboard/test_batches.py",
    "opcheck/test_frameworks.py",
    "opwatch/test_stack.py",
    "browser/",
    "opwatch/test_backups.py",
    "dashboard/test_simulated_day.py",
    "gpu/test_standin.py",
    "test_own_ops.py",
    "test_packaging.py",
    "dashboard/test_model_tier.py",
    "bot/test_whole_way.py",
    "bot/test_fault_run.py",
    "opcheck/test_sample.py",
    "runner/test_builds.py",
)
"""Whole systems, compilers and simulations, the longest first. They get the marker `slow`."""

ON_BOTH_DATABASES = (
    "bot/test_webhooks.py",
    "dashboard/access/",
    "dashboard/insights/test_finding.py",
    "dashboard/insights/test_pages.py",
    "dashboard/test_ingest.py",
    "dashboard/test_pages.py",
    "dashboard/test_queue.py",
    "dashboard/test_uploads.py",
    "opwatch/",
    "released/",
    "site/",
)
"""Locks, order, stored homes and odd text, where one statement may act differently with other values.

They get the marker `both_databases`.
"""

MARKED = {"slow": SLOW, "both_databases": ON_BOTH_DATABASES}


def rank(path):
    """The slow files start first, so that no worker is left alone with one at the end."""
    return next((place for place, entry in enumerate(SLOW) if path.startswith(entry)), len(SLOW))
