"""What is run on a new GPU host, the most valuable first."""

import functools
import json
import os
import sys
from collections import Counter
from itertools import product

from opcheck.core.errors import BadInput
from opcheck.core.report import Status as CaseStatus
from opcheck.running.framework import ImportFailed, open_framework
from opcheck.running.launch import Launch
from opcheck.running.sanitizer import TOOLS
from tests import known_faults
from tests.gpu.steps import ROOT, Status, Step

STAGES = ("compile", "kernels", "bandwidth", "torch", "large", "peers", "tuning", "sanitizers", "offsets")
OPCHECK = (sys.executable, "-m", "opcheck")
# The project's own pytest settings and plugins would bring in Django.
PYTEST = (
    "env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest", "-c", os.devnull,
    f"--rootdir={ROOT}", "--confcutdir=tests/gpu", "-p", "no:cacheprovider",
    "-o", "markers=gpu", "-m", "gpu", "-q", "-ra",
)  # fmt: skip
LARGE_CASE = "rms_norm/forward/bfloat16/large-past-2e31"
# As -k, each of the norms' also takes in its fused form.
TUNED = (*map("/".join, product(("layer_norm", "rms_norm"), ("forward", "backward"))), "softmax")
# "lu" is GELU, SiLU and SwiGLU.
PASSES = (*TUNED, "lu", "rope", "cross_entropy")


def steps_for(backend, architecture, python, size):
    @functools.cache
    def without_torch():
        try:
            with open_framework(Launch("torch", python, backend)):
                return ""
        except (BadInput, ImportFailed) as error:
            return f"No PyTorch for {backend}; name one with --python. {str(error).splitlines()[-1]}"

    def tests(stage, name, module, *options):
        return Step(stage, name, (*PYTEST, f"tests/gpu/{module}.py", *options), _tested)

    def cases(stage, name, *options):
        command = (*OPCHECK, "run", "--target", "torch", "--python", python, "--device", backend, "--json")
        return Step(stage, name, (*command, *options), _judged, without_torch)

    def bench(stage, keyword, *options, obstacle=str):
        command = (*OPCHECK, "bench", "--device", backend, "--size", str(size), "--json", "-o", os.devnull)
        return Step(stage, keyword.replace("/", "-"), (*command, "-k", keyword, *options), _timed, obstacle)

    return [
        Step("compile", architecture, (*OPCHECK, "compile", "--arch", architecture, "--json"), _compiled),
        tests("kernels", "oracle", "test_kernels"),
        tests("kernels", "judging", "test_judging"),
        *(bench("bandwidth", each, "--no-peers") for each in PASSES),
        *(cases("torch", tier, "--tier", tier) for tier in ("quick", "model")),
        cases("large", "past-2e31", "--tier", "large", "--op", "rms_norm", "-k", LARGE_CASE),
        *(bench("peers", each, "--python", python, obstacle=without_torch) for each in PASSES),
        *(bench("tuning", each, "--no-peers", "--tune") for each in TUNED),
        *(
            tests("sanitizers", each, "test_hardware", "-k", each)
            for each in (*TOOLS, "initcheck", "synccheck", "overrun")
        ),
        tests("offsets", "past-2e32", "test_offsets"),
    ]


def _compiled(code, output):
    made = json.loads(output)
    spills = sum(bool(each["spilled_bytes"]) for each in made["kernels"])
    return _status(code), f"{len(made['kernels'])} kernels with {made['compiler']}, {spills} spill"


def _tested(code, output):
    *lines, total = output.strip().splitlines()
    causes = [line[:200] for line in lines if line.startswith(("FAILED", "ERROR", "SKIPPED"))]
    status = Status.SKIPPED if code == 0 and "passed" not in total else _status(code)
    return status, "; ".join([total, *causes[:3]])


def _judged(code, output):
    """A failure of an op that docs/faults.csv lacks is a new fault or a false alarm: someone must look."""
    report = json.loads(output)
    known = known_faults.ops("torch")
    statuses = {case["id"]: CaseStatus(case["status"]) for case in report["cases"]}
    news = [
        id
        for id, status in statuses.items()
        if (status.fails and id.partition("/")[0] not in known) or status == "skipped"
    ]
    counts = ", ".join(f"{count} {status}" for status, count in Counter(statuses.values()).most_common())
    summary = f"PyTorch {report['framework_version']}: {counts}" + "".join(f"; {id}" for id in news[:5])
    return _status(news or not any(status.works for status in statuses.values())), summary


def _timed(code, output):
    results = json.loads(output)
    faults = [
        f"; {contest['id']} as {each['name']} is wrong"
        for contest in results.get("tuning", ())
        for each in contest["candidates"]
        if each["fault"]
    ]
    return _status(code), f"{len(results['cases'])} cases" + "".join(faults[:3])


def _status(failed):
    return Status.FAILED if failed else Status.PASSED
