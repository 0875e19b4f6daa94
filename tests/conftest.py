import gc

import pytest

from tests.repos import Repo

_DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "postgres_if_asked"}


def pytest_addoption(parser):
    parser.addoption(
        "--postgresql",
        action="store_true",
        help="run only the tests that touch the database, on a PostgreSQL and a Redis that they start",
    )
    parser.addoption("--pulls", type=int, default=30, help="how many pull requests the bot's fault run has")


def pytest_configure(config):
    gc.set_threshold(50_000)  # each collection walks Django, SciPy and all the collected tests
    if config.pluginmanager.hasplugin("hypothesispytest"):  # a GPU host may have pytest and nothing more
        from hypothesis import settings

        settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
        settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgresql"):
        config.hook.pytest_deselected(items=[item for item in items if not _touches_the_database(item)])
        items[:] = filter(_touches_the_database, items)


def _touches_the_database(item):
    return bool(item.get_closest_marker("django_db") or _DATABASE_FIXTURES.intersection(item.fixturenames))


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "project")


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """For copying: migrating takes seconds."""
    from tests.opwatch.conftest import Installation

    installation = Installation(tmp_path_factory.mktemp("migrated"))
    installation.run("migrate", "--skip-checks").check_returncode()
    return installation.folder / "home"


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
def django_db_modify_db_settings(postgres_if_asked, django_db_modify_db_settings_parallel_suffix):
    if postgres_if_asked:
        import dj_database_url
        from django.db import connections
        from django.db.backends.postgresql.operations import DatabaseOperations

        chosen = dj_database_url.parse(postgres_if_asked.url())
        connections.settings["default"].update(chosen, OPTIONS={})
        del connections["default"]  # loading the models has made one for SQLite
        # After each test. TRUNCATE makes new files for every table and index, which takes far longer.
        DatabaseOperations.sql_flush = lambda _, __, tables, **___: [
            f'DELETE FROM "{name}"' for name in tables
        ]
