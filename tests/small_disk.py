"""A small file system that can really be filled: a tmpfs in a mount namespace of its own."""

import errno
import itertools
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

_MOUNT = 'mount -t tmpfs -o "size=$1m,nr_inodes=$2" small "$0" && echo mounted && read -r _'


class SmallDisk(ExitStack):
    """It lies at `folder` for commands that begin with `prefix`, and at `outside` for this process."""

    def __init__(self, folder, megabytes=128, inodes=5000):
        super().__init__()
        self.folder, self._size = folder, [str(megabytes), str(inodes)]

    def __enter__(self):
        if not (shutil.which("unshare") and shutil.which("nsenter")):
            pytest.skip("util-linux is not installed")
        self.folder.mkdir(exist_ok=True)
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", _MOUNT, self.folder, *self._size]
        holder = self.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        if not holder.stdout.readline():
            self.close()
            pytest.skip("this host gives no mount namespace")
        self.prefix = [
            "nsenter",
            f"--target={holder.pid}",
            "--user",
            "--mount",
            "--preserve-credentials",
            "--wd",
        ]
        self.outside = Path(f"/proc/{holder.pid}/root{self.folder}")
        assert self.outside.stat().st_dev != self.folder.stat().st_dev
        return self

    @property
    def free_bytes(self):
        return shutil.disk_usage(self.outside).free

    @contextmanager
    def filled(self, kind="bytes", leaving=0):
        """With all but so many of its `bytes` or its `inodes` taken."""
        (ballast := self.outside / "ballast").mkdir()
        try:
            for number in itertools.count():
                room = os.statvfs(self.outside)
                if (excess := (self.free_bytes if kind == "bytes" else room.f_favail) - leaving) <= 0:
                    break
                with (ballast / str(number)).open("wb") as file:
                    if kind == "bytes":
                        _allocate(file, excess)
            yield
        finally:
            shutil.rmtree(ballast)


def _allocate(file, size):
    try:
        os.posix_fallocate(file.fileno(), 0, size)
    except OSError as error:
        if error.errno != errno.ENOSPC:  # else the server has taken some meanwhile
            raise
