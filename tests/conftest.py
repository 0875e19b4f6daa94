import fcntl
import gc
import os
import sys
from pathlib import Path

import pytest

from tests import schedule, statements
from tests.repos import Repo

# Here and in every process that a test starts. Idle BLAS threads spin, on cores that other workers need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "postgres_if_asked"}


def pytest_addoption(parser):
    parser.addoption(
        "--postgresql",
        action="store_true",
        help="run only the tests that touch the database, on a PostgreSQL and a Redis that they start",
    )
    parser.addoption(
        "--distinct-sql",
        action="store_true",
        help="with --postgresql, leave out tests whose SQL, in the last run on SQLite, others sent too",
    )
    parser.addoption("--pulls", type=int, default=30, help="how many pull requests the bot's fault run has")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    others = config.pluginmanager.subset_hook_caller("pytest_cmdline_main", [sys.modules[__name__]])
    return _with_room_for_frames(lambda: others(config=config))


def _with_room_for_frames(function):
    """CPython keeps frames in chunks of 16 KiB, and maps and unmaps one whenever a call crosses into it.

    Under pytest, Django and Celery a query does that many times, which took a tenth of a test's time.
    A frame of 512 KiB gets a chunk of twice that, and the rest of it holds all the frames above.
    """

    def large_frame():
        return function()

    large_frame.__code__ = large_frame.__code__.replace(co_stacksize=2**16)
    return large_frame()


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: `make test` runs it only with ALL=1")
    config.addinivalue_line("markers", "thorough: CI runs it only with --all")
    config.addinivalue_line("markers", "both_databases: --distinct-sql never leaves it out")
    config.addinivalue_line("markers", "triaged: what its `world` merges is read for findings at once")
    if not config.getoption("postgresql"):
        config.pluginmanager.register(statements.Recorder(), "statements")
    gc.set_threshold(50_000)  # each collection walks Django, SciPy and all the collected tests
    if config.pluginmanager.hasplugin("hypothesispytest"):  # a GPU host may have pytest and nothing more
        from hypothesis import settings

        settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
        settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadFileScheduling

    class ByFileOrFolder(LoadFileScheduling):
        def _split_scope(self, nodeid):
            return schedule.unit(nodeid.removeprefix("tests/"))

    return ByFileOrFolder(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_itemcollected(item):
    for marker, paths in schedule.MARKED.items():
        if _place(item).startswith(paths):
            item.add_marker(marker)


@pytest.hookimpl(trylast=True)  # after -m, since a test that it leaves out stands in for no other
def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: schedule.rank(_place(item)))
    if config.getoption("postgresql"):
        _keep(config, items, _touches_the_database)
        if config.getoption("distinct_sql"):
            _keep_distinct_sql(config, items)


def pytest_collection_finish():
    gc.freeze()  # all that is imported stays to the end, and pytest collects several times as it exits


def _keep(config, items, wanted):
    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)


def _keep_distinct_sql(config, items):
    """A test of which there is no record runs."""
    recorded = config.cache.get(statements.CACHE_KEY, {})
    known = [item for item in items if item.nodeid in recorded]
    chosen = statements.covering(
        {item.nodeid: recorded[item.nodeid] for item in known},
        [item.nodeid for item in known if item.get_closest_marker("both_databases")],
    )
    _keep(config, items, lambda item: item.nodeid in chosen or item.nodeid not in recorded)


def _place(item):
    return f"{os.path.relpath(item.path, Path(__file__).parent)}::{item.name}"


def _touches_the_database(item):
    return bool(item.get_closest_marker("django_db") or _DATABASE_FIXTURES.intersection(item.fixturenames))


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "project")


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory, pytestconfig):
    """For copying: migrating takes seconds. The workers of one run share it."""
    from tests.opwatch.conftest import Installation

    own = tmp_path_factory.getbasetemp()
    shared = own.parent if hasattr(pytestconfig, "workerinput") else own
    with (shared / "migrated.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "migrated").exists():
            installation = Installation(tmp_path_factory.mktemp("migrating"))
            installation.run("migrate", "--skip-checks").check_returncode()
            (installation.folder / "home").rename(shared / "migrated")
    return shared / "migrated"


def _started(kind):
    from tests import servers

    try:
        with getattr(servers, kind)() as server:
            yield server
    except servers.NotInstalled as reason:
        pytest.skip(str(reason))


@pytest.fixture(scope="session")
def postgres():
    yield from _started("Postgres")


@pytest.fixture(scope="session")
def postgres_if_asked(request):
    return request.getfixturevalue("postgres") if request.config.getoption("postgresql") else None


@pytest.fixture
def redis_server():
    yield from _started("Redis")


@pytest.fixture(scope="session")
def django_db_modify_db_settings(
    postgres_if_asked, django_db_modify_db_settings_parallel_suffix, pytestconfig
):
    from django.db.backends.signals import connection_created
    from django.test import TransactionTestCase

    from tests.databases import empty_tables

    TransactionTestCase._fixture_teardown = lambda _: empty_tables()
    # A new connection to PostgreSQL is a new process, which reads the catalogue of every table again.
    TransactionTestCase._should_reload_connections = lambda _: False
    if postgres_if_asked:
        import dj_database_url
        from django.db import connections

        chosen = dj_database_url.parse(postgres_if_asked.url())
        connections.settings["default"].update(chosen, OPTIONS={})
        del connections["default"]  # loading the models has made one for SQLite
    else:
        connection_created.connect(pytestconfig.pluginmanager.getplugin("statements").watch)
