"""How much the web process grows for each kind of large body, and how long it takes to answer.

    python -m benchmarks.upload_memory [WORD]

Each body goes to a new gunicorn worker, whose peak resident memory is read from /proc.
"""

import gzip
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import httpx

from tests.repos import Repo

# The first report has the commit scanned, which an upload would leave to a worker.
_TOKENS = """
from changes.coverage.reports import Report
from dashboard.coverage.uploads import accept_lines
repository = Repository.objects.get()
accept_lines(repository, repository.commits.get().sha, "", Report("lcov", {"src/0.c": {1: True}}), "")
print(repository.upload_tokens.create(name="CI").issue_token())
print(Runner.objects.create(name="one").issue_token())
"""

Body = tuple[str, str, Callable[[], bytes]]
"""What it is, its route, and its content."""


def lcov(files: int, lines: int) -> bytes:
    record = "".join(f"DA:{line},{line % 3}\n" for line in range(1, lines + 1))
    return "".join(f"SF:/ci/src/{each}.c\n{record}end_of_record\n" for each in range(files)).encode()


def cobertura(files: int, lines: int) -> bytes:
    record = "".join(f'<line number="{line}" hits="{line % 3}"/>\n' for line in range(1, lines + 1))
    classes = (f'<class filename="src/{each}.c"><lines>{record}</lines></class>' for each in range(files))
    return f"<coverage>{''.join(classes)}</coverage>".encode()


def report(count: int) -> bytes:
    about = {"status": "pass", "digest": "0123456789abcdef", "seconds": 0.01, "outcomes": ["pass"]}
    cases = [{"id": f"op{each % 500}/forward/float32/case-{each}", **about} for each in range(count)]
    return json.dumps({"cases": cases}, separators=(",", ":")).encode()


def empties(name: str, count: int) -> bytes:
    return b'{"%b":[%b{}]}' % (name.encode(), b"{}," * (count - 1))


def outcome(text: bytes) -> bytes:
    return json.dumps({"ending": "done", "report": text.decode()}).encode()


BODIES: list[Body] = [
    ("lcov of 3,000 files", "coverage", lambda: lcov(3000, 2100)),
    ("lcov of one file", "coverage", lambda: lcov(1, 4_700_000)),
    ("Cobertura", "coverage", lambda: cobertura(1000, 1950)),
    ("gzip of 1 GiB, as coverage", "coverage", lambda: gzip.compress(bytes(2**24)) * 64),
    ("report of 11 million empty cases", "reports", lambda: empties("cases", 11_000_000)),
    ("report with as many in an unknown key", "reports", lambda: empties("other", 11_000_000)),
    ("report of 500,000 cases", "reports", lambda: report(500_000)),
    ("runner's report of 11 million values", "report", lambda: empties("timings", 11_000_000)),
    ("runner's report of 60 MB, late", "report", lambda: outcome(report(400_000))),
    ("runner's offer of 5 million devices", "hello", lambda: empties("devices", 5_000_000)),
    ("unsigned webhook", "webhook", lambda: bytes(25 << 20)),
    ("login form", "login", lambda: b"username=" + b"%41" * 10_000_000),
]


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def measure(folder: Path, word: str) -> Iterator[str]:
    env = {key: value for key, value in os.environ.items() if not key.startswith(("OPWATCH_", "DJANGO_"))}
    env |= {"OPWATCH_HOME": str(folder / "home"), "OPWATCH_GITHUB_API_URL": "http://127.0.0.1:1"}
    opwatch = [sys.executable, "-m", "opwatch"]
    repo = Repo.create(folder / "project")
    sha = repo.commit("Start", {f"src/{each}.c": "" for each in range(3000)})
    (settings := folder / "opwatch.toml").write_text("upload = true")
    subprocess.run(
        [*opwatch, "ingest", repo.path, "--config", settings], env=env, check=True, capture_output=True
    )
    uploads, runner = subprocess.check_output(
        [*opwatch, "shell", "-v0", "-c", _TOKENS], env=env, text=True
    ).split()
    routes = {
        "coverage": (f"/api/v1/repositories/project/coverage?commit={sha}", uploads, lcov(1, 1)),
        "reports": (f"/api/v1/repositories/project/reports?variant=cpu&commit={sha}", uploads, report(1)),
        "report": (f"/runner/v1/leases/{uuid4()}/report", runner, b"{}"),
        "hello": ("/runner/v1/hello", runner, b"{}"),
        "webhook": ("/github/webhook", "none", b"{}"),
        "login": ("/login/", "none", b"a=b"),
    }
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [*opwatch, "web", "--processes", "1", "--bind", f"fd://{listener.fileno()}"]
        web = subprocess.Popen(command, env=env, pass_fds=[listener.fileno()], stderr=subprocess.DEVNULL)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        for name, route, make in (each for each in BODIES if word in each[0]):
            path, token, small = routes[route]
            headers = {
                "Authorization": f"Bearer {token}",
                "Content-Type": "application/x-www-form-urlencoded",  # as curl --data-binary says
                "Cookie": f"csrftoken={'a' * 32}",
                "Connection": "close",
            }
            with httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as client:
                client.post(path, content=small)  # what the route imports is not the body's doing
                worker = int(Path(f"/proc/{web.pid}/task/{web.pid}/children").read_text())
                body, before, started = make(), peak_megabytes(worker), time.monotonic()
                status = client.post(path, content=body).status_code
            seconds, grown = time.monotonic() - started, peak_megabytes(worker) - before
            yield f"{name:<42}{len(body) / 1e6:>8.0f}{status:>8}{grown:>10.0f}{seconds:>9.1f}"
            os.kill(worker, signal.SIGKILL)
            with suppress(ProcessLookupError):
                while True:
                    os.kill(worker, 0)
                    time.sleep(0.05)
    finally:
        web.terminate()
        web.wait()


def main() -> None:
    print(f"{'Body':<42}{'MB':>8}{'Status':>8}{'Grew, MB':>10}{'Seconds':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for line in measure(Path(folder), "".join(sys.argv[1:2])):
            print(line, flush=True)


if __name__ == "__main__":
    main()
