"""The bandwidth of the reference kernels, beside a device copy and PyTorch."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

from rich.table import Table

from opcheck.core.case import Case
from opcheck.core.dtypes import BF16, F32
from opcheck.core.errors import BadInput
from opcheck.gpu.device import Copy, Device
from opcheck.gpu.program import Buffer
from opcheck.gpu.stopwatch import REFERENCE_REPEATS
from opcheck.gpu.tuner import candidates_of
from opcheck.gpu.tuning import pass_of
from opcheck.ops.elementwise.gelu import GELU, SILU
from opcheck.ops.fused.cross_entropy import CROSS_ENTROPY
from opcheck.ops.fused.fused_norms import FUSED_LAYER_NORM, FUSED_RMS_NORM
from opcheck.ops.fused.gated import SWIGLU
from opcheck.ops.fused.rope import ROPE
from opcheck.ops.norms.layer_norm import LAYER_NORM
from opcheck.ops.norms.rms_norm import RMS_NORM
from opcheck.ops.reduction.softmax import SOFTMAX
from opcheck.running.framework import Failed, Framework, ImportFailed, open_framework
from opcheck.running.large.slab_session import Station, open_station
from opcheck.running.large.transfer import Held
from opcheck.running.launch import Launch
from opcheck.running.speed import unhindered

WIDTHS = (768, 1024, 2048, 4096, 8192, 16384, 32768, 65536)
VOCABULARIES = (32000, 50257, 128256)
# An op that treats each element or pair alone is as fast at any width.
WIDTHS_BY_OP = (
    *((op, WIDTHS) for op in (LAYER_NORM, RMS_NORM, FUSED_LAYER_NORM, FUSED_RMS_NORM, SOFTMAX)),
    *((op, (4096,)) for op in (GELU, SILU, SWIGLU, ROPE)),
    (CROSS_ENTROPY, VOCABULARIES),
)
PASSES = tuple((op, backward) for op, _ in WIDTHS_BY_OP for backward in (False, True))
FUSED_FORM = "residual-and-weight"
MODES = ("eager", "compiled")


@dataclass(frozen=True)
class Rates:
    """In GB/s of the bytes that the op must move."""

    id: str
    reference: float
    copy: float
    eager: float | None
    compiled: float | None


def bench_cases(tensor_bytes: int, keyword: str = "") -> Iterator[Case]:
    for op, widths in WIDTHS_BY_OP:
        for backward, dtype, width in product((False, True), (BF16, F32), widths):
            rows = -(-tensor_bytes // (width * dtype.numpy.itemsize))
            setup = op.timed(replace(op.setup(dtype, backward), shape=op.arrange(rows, width)))
            form = op.main_variants.get(FUSED_FORM)
            if keyword in (case := Case(op, f"width-{width}", form(setup) if form else setup)).id:
                yield case


def tensors_moved(case: Case) -> int:
    assert case.op.kernels, "every benchmark has a kernel"
    return case.op.kernels.tensors_moved(case)


def bench(
    launch: Launch, cases: Sequence[Case], tell: Callable[[str], None], modes: Sequence[str] = MODES
) -> dict[str, Any]:
    """`launch` is for PyTorch, whose columns stay empty but for the `modes` in which it runs."""
    with open_station(launch) as station, ExitStack() as stack:
        if not (device := station.device):
            raise BadInput(f"There are no reference kernels for {launch.device}, only for cuda and rocm.")
        peers: dict[str, Framework] = {}
        try:
            for mode in modes:
                peer = unhindered(replace(launch, mode=mode))
                peers[mode] = stack.enter_context(open_framework(peer, window=station.window))
        except (BadInput, ImportFailed) as error:
            tell(f"Without PyTorch: {str(error).splitlines()[-1]}")

        rates = []
        for case in cases:
            tell(case.id)
            size = case.operands()[0].blank.count * case.setup.dtype.numpy.itemsize
            moved = size * tensors_moved(case) / 1e9
            able = {} if "eager" in peers and station.refusal(peers["eager"], case) else peers
            times = {mode: _peer_seconds(station, peer, case, tell) for mode, peer in able.items()}
            eager, compiled = (moved / seconds if (seconds := times.get(mode)) else None for mode in MODES)
            ours = station.reference_seconds(case)
            copy = 2 * size / 1e9 / _copy_seconds(device, size)
            assert ours, "every benchmark has a kernel"
            rates.append(Rates(case.id, moved / ours, copy, eager, compiled))
        return {
            "device": device.target.name,
            "architecture": device.target.architecture,
            "torch": next((peer.version for peer in peers.values()), None),
            "tuned": all(_is_tuned(device, case) for case in cases),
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


def _is_tuned(device: Device, case: Case) -> bool:
    return not candidates_of(case) or case.setup.shape[-1] in device.tuning.choices.get(pass_of(case), ())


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
