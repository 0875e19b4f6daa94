"""Runs a framework under NVIDIA's compute-sanitizer, and picks its findings out of the output."""

import os
import re
import shutil
from collections.abc import Mapping

from opcheck.core.errors import BadInput
from opcheck.running.launch import Launch

# It runs one tool at a time: the first finds overruns, the second races in shared memory.
TOOLS = ("memcheck", "racecheck")
SLOWDOWN = 20
# In a pool, an overrun lands in another tensor and looks legal.
NO_POOLING = {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1", "FLAGS_use_system_allocator": "1"}
FINDING = re.compile(
    r"^=+ ((?:Invalid|Misaligned|Out-of-range|Illegal|(?:Error|ERROR): (?:Race|Potential)) .*)\n"
    r"(?:=+ {2,}(.*)\n)?",
    re.MULTILINE,
)


def tools_for(launch: Launch) -> tuple[str, ...]:
    """One process of the framework for each, where "" is a process with no sanitizer."""
    if launch.sanitize and launch.device != "cuda":
        raise BadInput(f"compute-sanitizer works on cuda only, not on {launch.device}.")
    return TOOLS if launch.sanitize else ("",)


class Sanitizer:
    """`finding` is the first in the output since `forget`."""

    def __init__(self, tool: str, env: Mapping[str, str]) -> None:
        toolkits = filter(None, (env.get("CUDA_HOME"), env.get("CUDA_PATH"), "/usr/local/cuda"))
        path = os.pathsep.join([env.get("PATH", os.defpath), *(f"{toolkit}/bin" for toolkit in toolkits)])
        if not (program := shutil.which("compute-sanitizer", path=path)):
            raise BadInput("compute-sanitizer was not found: put it on PATH, or set CUDA_HOME.")
        self.command = [
            program, "--tool", tool, "--target-processes", "all",
            "--launch-timeout", "0",  # a framework may not touch the GPU for many cases
            "--report-api-errors", "no",  # frameworks probe with calls that fail
            "--log-file", "/dev/stderr",  # standard output carries the harness's replies
        ]  # fmt: skip
        self.forget()

    def forget(self) -> None:
        self.finding = self.unfinished = ""

    def read(self, output: str) -> None:
        text = self.unfinished + output
        self.unfinished = text.rpartition("\n")[2][-1000:]
        if not self.finding and (found := FINDING.search(text)):
            self.finding = "compute-sanitizer: " + " ".join(filter(None, found.groups()))
