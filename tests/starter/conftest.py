import shlex
import signal
from dataclasses import dataclass

import pytest
from django.core.management import call_command


@dataclass
class Done:
    status: int
    out: str
    err: str


@pytest.fixture
def init(repo, monkeypatch, capsys):
    """Runs the command in the clone, in this process."""
    monkeypatch.chdir(repo.path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def init(arguments=""):
        monkeypatch.setattr("sys.argv", ["opwatch", "init", *shlex.split(arguments)])
        try:
            call_command("init", *shlex.split(arguments))
        except SystemExit as ended:
            return Done(ended.code, *capsys.readouterr())
        return Done(0, *capsys.readouterr())

    return init
