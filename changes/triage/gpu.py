"""Tells GPU code from the rest."""

import re

from changes.triage.change import Change, File
from changes.triage.source import Language

_PATH = re.compile(r"\.(cu|cuh|hip|kps|cu\.\w+)$")
_SIGN = re.compile(r"__global__|__device__|blockIdx|threadIdx|hipThreadIdx|<<<")


def gpu_files(change: Change) -> list[File]:
    return [
        file
        for file in change.files
        if file.language is Language.C
        and not file.is_test
        and (_PATH.search(file.path) or _SIGN.search(file.new.text or file.old.text))
    ]
