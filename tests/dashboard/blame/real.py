"""Real runners, on the toy framework's one case."""

from dashboard.judging import requests
from dashboard.models import Check, Repository, Runner
from opcheck.core.selection import Selection
from runner.host import Host
from runner.settings import RunnerSettings
from tests import toy
from tests.dashboard.world import change_at


def attach(name, live_server, tmp_path):
    token = Runner.objects.create(name=name).issue_token()
    host = Host(
        RunnerSettings(url=live_server.url, token=token, backend="cpu", jobs=1, OPWATCH_HOME=tmp_path / name)
    )
    host.hello()
    return host


def use_the_toy(world, settings=""):
    """From here on, changes are run only when `ask` says so."""
    Runner.objects.all().delete()
    world.configure(f'import_from = "."\ncatch_up = 0\n{settings}')
    Repository.objects.update(adapter=toy.ADAPTER)
    assert not Check.objects.exists()


def ask(*shas, keyword=toy.CASE, ops=()):
    for sha in shas:
        requests.check_change(change_at(sha), Selection(keyword=keyword, ops=ops))
