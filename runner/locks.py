import fcntl
from typing import IO


def try_lock(file: IO[str], *, shared: bool = False) -> bool:
    """Lock without waiting. The kernel frees the lock when the file is closed, however its holder ends."""
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
