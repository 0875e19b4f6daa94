"""For starting another process on this very opcheck, whether it is installed or a checkout."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path


def own_import_path() -> str:
    return os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2]))))


@contextmanager
def own_process(
    arguments: Sequence[str], env: Mapping[str, str] = {}, descriptors: Sequence[int] = (), grace: float = 0
) -> Iterator[Connection]:
    """Python with these arguments, and as the last one the descriptor of its end of the connection.

    Afterwards its standard input ends, and it has `grace` seconds to clear up before it is killed.
    """
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", *arguments, str(theirs.fileno())],
            env={**os.environ, **env, "PYTHONPATH": own_import_path()},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno(), *descriptors],
            start_new_session=True,
        )
    try:
        with Connection(ours.detach()) as connection:
            yield connection
    finally:
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=grace)
        process.kill()
        process.wait()
