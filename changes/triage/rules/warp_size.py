"""New GPU code assumes 32 threads to a warp where HIP builds it too: on AMD's CDNA a wave has 64.

It reports a warp size of 32, lane arithmetic by 32, and a 32-bit lane mask. It leaves alone branches and
files that only CUDA compiles, shuffles with a stated width, and a size that only shapes blocks.
"""

import re
from collections.abc import Iterator

from changes.triage.change import Change
from changes.triage.findings import Finding
from changes.triage.gpu import new_gpu_code
from changes.triage.hip import hip_builds
from changes.triage.later import Later
from changes.triage.sharing import shared
from changes.triage.sightings import Sighting, still_seen
from changes.triage.source import Source
from changes.triage.wording import quoted

RULE = "warp-size"

_HINT = re.compile(r"\b(32|31|16|5)[uU]?\b|0x1f|0xf{8}|ballot|activemask", re.IGNORECASE)
_BY_32 = r"\s*(?:[%/]\s*32|&\s*(?:31|0x1f)|>>\s*5)u?\b"
_ASSUMPTIONS = re.compile(
    rf"""\b(?:
    (?P<constant>\w{{0,40}}(?:warp_?(?:size|width|threads)|(?:threads|lanes)_?per_?warp|wave_?size)\w*+)
      [ \t={{(]++32u?\b
    | \w{{0,40}}(?:lane|warp|wid\b)\w*+\s*=[^;]{{0,60}}?{_BY_32}
    | (?P<thread>(?:threadIdx\.x|tid|thread_?id){_BY_32})
    | for\s*\([\w ]+=\s*(?:16|32\s*/\s*2)\s*;[^;]{{1,40}};[^;)]{{1,40}}\)(?=[^;]{{0,200}}shfl)
    | (?P<mask>__(?:shfl\w*|ballot|any|all)_sync\s*\(\s*0xf{{8}}u?\b
      | \w{{0,40}}(?:full|warp|final)_?(?:warp_)?mask[ \t=]++0xf{{8}}u?\b
      | (?:unsigned|int|uint32_t)\s+\w+\s*=\s*__(?:ballot|activemask)\w*))""",
    re.IGNORECASE | re.VERBOSE,
)
_WARP_WIDE = re.compile(r"shfl|shuffle|ballot|warp|lane|wave|wid\b", re.IGNORECASE)
_ACROSS_LANES = re.compile(
    r"shfl|shuffle|ballot|activemask|\blane|warp_?(reduc|sum|max|min|scan|all)|[%&][\s(]*\w*warp",
    re.IGNORECASE,
)
# Given a width, a shuffle works in groups of it on any hardware.
_LOGICAL_WARP = re.compile(
    r"__shfl\w*\([^;]{1,200},\s*(32|(?!warpSize)\w*(?i:warp_?size))\s*\)|\bWarp\w*<[^;<>]{1,80},\s*32>\("
)


def find(change: Change) -> Iterator[Finding]:
    for seen in new_gpu_code(change, _assumptions, _HINT):
        if hip_builds(change.head, seen.source, seen.start):
            code = quoted(seen.text)
            yield seen.finding(
                RULE,
                60,
                f"{code} assumes a 32-wide warp, but HIP builds this file too, where it can be 64 wide. "
                "Use `warpSize`, or give HIP a branch of its own.",
                f"{code} 假定 warp 宽度为 32，但 HIP 下可能是 64。请使用 `warpSize`，或为 HIP 单独处理。",
            )


def stands(finding: Finding, later: Later) -> bool:
    def built_by_hip(source: Source) -> Iterator[Sighting]:
        return (seen for seen in _assumptions(source) if hip_builds(later.now, source, seen.start))

    return still_seen(finding, later, built_by_hip)


def _assumptions(source: Source) -> Iterator[Sighting]:
    for found in _ASSUMPTIONS.finditer(source.code) if _WARP_WIDE.search(source.code) else ():
        function = source.definition_at(found.start())
        start, stop = (function.start, function.stop) if function else found.span()
        start, stop = max(start, found.start() - 4000), min(stop, found.end() + 4000)
        if found["thread"] and not _WARP_WIDE.search(source.code, start, stop):
            continue  # a tile that happens to be 32 wide
        if found["constant"] and _only_shapes_blocks(source, found["constant"]):
            continue
        if found["mask"] or not _LOGICAL_WARP.search(source.code, start, stop):
            yield Sighting(source, *found.span())


def _only_shapes_blocks(source: Source, constant: str) -> bool:
    """It is used, in a file where no thread depends on its lane. An unused one may serve other files."""
    return not _has_lanes(source) and source.code.count(constant) > 1


@shared
def _has_lanes(source: Source) -> bool:
    return _ACROSS_LANES.search(source.code) is not None
