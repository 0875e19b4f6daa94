"""What a recording kept and left out, for a terminal and as JSON."""

import json
import re
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.text import Text

from opcheck.recorded.calls import by_api
from opcheck.recorded.recording import Recording

MOST_REASONS = 15
NAMES_A_REASON = 4


def summary_json(recording: Recording, file: Path) -> str:
    apis = by_api(recording.calls)
    return json.dumps(
        {
            "file": str(file),
            "framework_version": recording.framework_version,
            "examples": len(recording.examples),
            "calls": len(recording.calls),
            "apis": len(apis),
            "need_another_device": _elsewhere(recording),
            "left_out": list(map(asdict, recording.left_out)),
        }
    )


def show_summary(recording: Recording, file: Path, console: Console) -> None:
    by_reason = defaultdict(list)
    for each in recording.left_out:
        by_reason[re.sub(r"(: \w+): .*", r"\1", each.reason)].append(each)
    commonest = sorted(by_reason.items(), key=lambda pair: -len(pair[1]))
    if commonest:
        console.print(
            f"Left out: {len(recording.left_out)}. --json lists each with its reason.", highlight=False
        )
    for reason, own in commonest[:MOST_REASONS]:
        names = ", ".join(each.name for each in own[:NAMES_A_REASON]) + ", ..." * (len(own) > NAMES_A_REASON)
        shown = own[0].reason if len(own) == 1 else reason
        console.print(Text.assemble(f"{len(own):5} {shown}\n", (f"      {names}", "dim")), soft_wrap=True)
    kept = f"{len(recording.calls)} calls of {len(by_api(recording.calls))} APIs"
    console.print(Text(f"{file}: {kept}, from {len(recording.examples)} examples"), soft_wrap=True)
    if elsewhere := _elsewhere(recording):
        console.print(f"{len(elsewhere)} of those APIs have no kernel on this device", highlight=False)


def _elsewhere(recording: Recording) -> list[str]:
    return [api for api, own in by_api(recording.calls).items() if not any(call.returns for call in own)]
