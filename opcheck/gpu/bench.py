"""The bandwidth of the reference kernels, beside a device copy and PyTorch."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

from rich.table import Table

from opcheck.case import Case
from opcheck.dtypes import BF16, F32
from opcheck.errors import BadInput
from opcheck.framework import Failed, Framework, ImportFailed, open_framework
from opcheck.gpu.device import Copy, Device
from opcheck.gpu.program import Buffer
from opcheck.large.station import REFERENCE_REPEATS, Station, open_station
from opcheck.large.transfer import Held
from opcheck.launch import Launch
from opcheck.ops.layer_norm import LAYER_NORM
from opcheck.ops.rms_norm import RMS_NORM
from opcheck.ops.softmax import SOFTMAX
from opcheck.speed import unhindered
from opcheck.tailored import tailored

WIDTHS = (768, 1024, 2048, 4096, 8192, 16384, 32768, 65536)
PASSES = ((LAYER_NORM, False), (LAYER_NORM, True), (RMS_NORM, False), (RMS_NORM, True), (SOFTMAX, False))
MODES = ("eager", "compiled")


@dataclass(frozen=True)
class Rates:
    """In GB/s of the bytes that the op must move: two tensors forward, and three backward."""

    id: str
    reference: float
    copy: float
    eager: float | None
    compiled: float | None


def bench_cases(tensor_bytes: int, keyword: str = "") -> Iterator[Case]:
    for (op, backward), dtype, width in product(PASSES, (BF16, F32), WIDTHS):
        rows = -(-tensor_bytes // (width * dtype.numpy.itemsize))
        case = tailored(op, f"width-{width}", dtype, backward, shape=(rows, width))
        if keyword in case.id:
            yield case


def bench(launch: Launch, cases: Sequence[Case], tell: Callable[[str], None]) -> dict[str, Any]:
    """`launch` is for PyTorch, whose columns stay empty if it cannot run."""
    with open_station(launch) as station, ExitStack() as stack:
        if not (device := station.device):
            raise BadInput(f"There are no reference kernels for {launch.device}, only for cuda and rocm.")
        peers: dict[str, Framework] = {}
        try:
            for mode in MODES:
                peer = unhindered(replace(launch, mode=mode))
                peers[mode] = stack.enter_context(open_framework(peer, window=station.window))
        except (BadInput, ImportFailed) as error:
            tell(f"Without PyTorch: {str(error).splitlines()[-1]}")

        rates = []
        for case in cases:
            tell(case.id)
            size = case.operands()[0].blank.count * case.setup.dtype.numpy.itemsize
            moved = size * (3 if case.setup.backward else 2) / 1e9
            times = {mode: _peer_seconds(station, peer, case, tell) for mode, peer in peers.items()}
            eager, compiled = (moved / seconds if (seconds := times.get(mode)) else None for mode in MODES)
            ours = station.reference_seconds(case)
            copy = 2 * size / 1e9 / _copy_seconds(device, size)
            assert ours, "every benchmark has a kernel"
            rates.append(Rates(case.id, moved / ours, copy, eager, compiled))
        return {
            "device": device.target.name,
            "architecture": device.target.architecture,
            "torch": peers["eager"].version if peers else None,
            "cases": [
                {**asdict(each), "shape": case.setup.shape} for each, case in zip(rates, cases, strict=True)
            ],
        }


def table_of(results: dict[str, Any]) -> Table:
    table = Table(title=f"GB/s on {results['device']}", box=None)
    table.add_column("case", no_wrap=True)
    for heading in ("reference", "copy", "of copy", *MODES):
        table.add_column(heading, justify="right")
    for row in results["cases"]:
        ours, copy, *peers = (
            f"{row[key]:,.0f}" if row[key] else "-" for key in ("reference", "copy", *MODES)
        )
        table.add_row(row["id"], ours, copy, f"{row['reference'] / row['copy']:.0%}", *peers)
    return table


def _copy_seconds(device: Device, size: int) -> float:
    destination, source = (device.address(Buffer.new("uint8", size)) for _ in range(2))
    seconds = device.driver.time([Copy(destination, source, size)], REFERENCE_REPEATS)
    device.release()
    return statistics.median(seconds)


def _peer_seconds(station: Station, peer: Framework, case: Case, tell: Callable[[str], None]) -> float | None:
    try:
        with Held(peer, station.window, case) as held:
            held.load(station.device)
            held.prepare()
            return statistics.median(held.seconds() for _ in range(REFERENCE_REPEATS))
    except Failed as failure:
        tell(f"PyTorch {peer.launch.mode}: {failure.finding.message}")
        return None
