"""One process of a pool. It answers each batch of ids with their results, and then with None."""

import io
import os
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from opcheck.core.errors import BadInput, Stopped
from opcheck.running.framework import ImportFailed
from opcheck.running.session import open_session
from opcheck.suite import select_all


def serve(connection: Connection) -> None:
    log, stop = io.StringIO(), threading.Event()

    def send(message: object) -> None:
        connection.send((log.getvalue(), message))
        log.seek(0)
        log.truncate()

    def await_hangup() -> None:
        os.read(0, 1)
        stop.set()

    threading.Thread(target=await_hangup, daemon=True).start()
    launch, selection = connection.recv()
    try:
        with open_session(launch, selection, log, stop) as session:
            send(session.loaded)
            while True:
                batch = replace(selection, ids=connection.recv())
                cases = select_all(batch, launch.ops_file, launch.calls_file)
                for result in session.results(cases):
                    send(result)
                send(None)
    except (BadInput, ImportFailed) as error:
        send(error)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError, Stopped):
        serve(Connection(int(sys.argv[1])))
