"""Wall time, CPU time and peak memory of one `opcheck run`, which gets this script's arguments. Linux only.

python benchmarks/suite_speed.py --target torch --python /path/to/python
"""

import contextlib
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from opcheck.core import report_json

SAMPLE_SECONDS = 0.05


def resident_bytes(pid: int) -> int:
    """Of the process and all its descendants."""
    total = 0
    with contextlib.suppress(OSError):
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(resident_bytes(int(child)) for child in children.read_text().split())
    return total


def main() -> None:
    command = [sys.executable, "-m", "opcheck", "run", "--json", *sys.argv[1:]]
    started, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(command, stdout=output) as process:
            while process.poll() is None:
                peak = max(peak, resident_bytes(process.pid))
                time.sleep(SAMPLE_SECONDS)
        wall, usage = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        if process.returncode > 1:
            sys.exit(process.returncode)
        output.seek(0)
        report = report_json.loads(output.read())
    ran = sum(case.status.works or case.status.fails for case in report.cases)
    print(
        f"{report.target} {report.framework_version}: {ran} of {len(report.cases)} cases supported, "
        f"{wall:.1f} s wall, {usage.ru_utime + usage.ru_stime:.1f} s CPU, {peak / 1e6:.0f} MB at the peak"
    )


if __name__ == "__main__":
    main()
