"""What `python -m tests.gpu` found, short enough to paste into a bug."""

import json
from collections import Counter, defaultdict
from itertools import groupby

from tests.gpu.steps import Status

HELD_WIDTHS, WIDE_WIDTHS = range(1024, 16385), range(16385, 65537)


def report(journal, steps):
    lines = [f"Opwatch on {journal.host}", "", "| Stage | Steps | Seconds |", "| --- | --- | --- |"]
    notes = []
    for stage, own in groupby(steps, lambda step: step.stage):
        results = {step: journal.result(step) for step in own}
        counts = Counter(result.status if result else "not run" for result in results.values())
        seconds = sum(result.seconds for result in results.values() if result)
        lines.append(
            f"| {stage} | {', '.join(f'{n} {word}' for word, n in counts.items())} | {seconds:.0f} |"
        )
        by_summary = {
            result.summary: f"- {step}: {result.summary}"
            for step, result in results.items()
            if result and (result.status != Status.PASSED or stage in ("compile", "torch"))
        }
        notes += by_summary.values()
    return "\n".join([*lines, "", *notes, *_bandwidth(journal, steps)]) + "\n"


def _bandwidth(journal, steps):
    """Each case's latest rates: tuned ones replace the first, and the peers' stay."""
    rates, tuned = defaultdict(dict), set()
    for step in (each for each in steps if each.stage in ("bandwidth", "peers", "tuning")):
        if (result := journal.result(step)) and result.status == Status.PASSED:
            found = json.loads(journal.output(step))
            for case in (each for each in found["cases"] if "/bfloat16/" in each["id"]):
                rates[case["id"]] |= {key: value for key, value in case.items() if value}
                tuned |= {case["id"]} if found["tuned"] else set()
    if not rates:
        return []
    lines = [
        "",
        "| bfloat16 | Of a copy, widths 1,024 to 16,384 | To 65,536 | Of torch.compile | Tuned |",
        "| --- | --- | --- | --- | --- |",
    ]
    for name, own in groupby(sorted(rates), lambda id: id.partition("/bfloat16")[0]):
        cases = [rates[id] for id in own]
        cells = [
            _spread([each for each in cases if each["shape"][1] in HELD_WIDTHS], "copy"),
            _spread([each for each in cases if each["shape"][1] in WIDE_WIDTHS], "copy"),
            _spread(cases, "compiled"),
            "yes" if all(each["id"] in tuned for each in cases) else "no",
        ]
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return lines


def _spread(cases, peer):
    shares = [each["reference"] / each[peer] for each in cases if peer in each]
    return f"{min(shares):.0%} to {max(shares):.0%}" if shares else "-"
