"""Launch shapes, as pure functions of a tensor's shape and the target."""

from typing import NamedTuple

from opcheck.gpu.candidates import BACKWARD, Candidate
from opcheck.gpu.program import Grid
from opcheck.gpu.target import MAX_THREADS, Target

TILE_THREADS = 256
RESIDENT_THREADS = BACKWARD[0].threads
# Of L2. The rest is for the rows that come next, and for outputs on their way.
BAND_SHARE = 0.5
STATIC_SHARED_BYTES = 1024
# The steps of one thread: few to keep many blocks in flight, or more to pay for a reduction at their end.
MAP_STEPS, REDUCE_STEPS = 4, 32


class Tiles(NamedTuple):
    """The struct of walk.cuh."""

    rows: int
    width: int
    tall: int
    wide: int
    down: int
    across: int


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def held(
    target: Target, rows: int, width: int, vector: int, packs: int, threads: int = TILE_THREADS
) -> Grid | None:
    """For rows in registers, if they fit. Narrow rows share a wave, and wide ones take up to a block."""
    if not (lanes := _lanes(target, width, vector, packs)):
        return None
    height = _height(target, lanes, threads)
    return Grid(ceil_div(rows, height), lanes, height)


def resident(
    target: Target,
    rows: int,
    width: int,
    vector: int,
    packs: int,
    planes: int,
    threads: int = RESIDENT_THREADS,
) -> tuple[Grid, int] | None:
    """As many blocks as run at once, with room for `planes` of column sums, and the rows that each takes."""
    if not (lanes := _lanes(target, width, vector, packs)):
        return None
    room = target.shared_bytes - STATIC_SHARED_BYTES
    per_thread = 4 * planes * packs * vector
    height = _height(target, lanes, min(threads, room // max(per_thread, 1)))
    if (shared := lanes * height * per_thread) > room:
        return None
    at_once = min(MAX_THREADS // (lanes * height), target.shared_bytes // (shared + STATIC_SHARED_BYTES))
    span = height * ceil_div(rows, height * target.processors * at_once)
    return Grid(ceil_div(rows, span), lanes, height, shared), span


def narrow(
    target: Target, rows: int, width: int, vector: int, packs: int, candidate: Candidate
) -> tuple[Grid, int] | None:
    """As `resident`, for column sums in registers."""
    if not (lanes := _lanes(target, width, vector, packs)) or lanes > candidate.threads:
        return None
    height = _height(target, lanes, candidate.threads)
    span = height * ceil_div(rows, height * target.processors * candidate.blocks)
    return Grid(ceil_div(rows, span), lanes, height), span


class Band(NamedTuple):
    """`slices` blocks take the same `span` rows, and each keeps column sums for `owned` stretches of them."""

    grid: Grid
    span: int
    slices: int
    owned: int


def banded(
    target: Target,
    rows: int,
    width: int,
    vector: int,
    packs: int,
    candidate: Candidate,
    row_bytes: int,
    planes: int,
) -> Band | None:
    """For as many rows at once as L2 keeps, if it keeps one."""
    held = packs * vector
    room, per_thread = target.shared_bytes - STATIC_SHARED_BYTES, max(4 * planes * held, 1)
    lanes = min(candidate.threads, room // per_thread, ceil_div(width, held) + target.wave - 1)
    lanes -= lanes % target.wave
    if not (lanes and (kept := int(BAND_SHARE * target.l2_bytes) // row_bytes)):
        return None
    stretches = ceil_div(width, lanes * held)
    slices = ceil_div(stretches, room // (lanes * per_thread)) if planes else 1
    owned = ceil_div(stretches, slices)
    shared = owned * lanes * per_thread if planes else 0
    at_once = min(candidate.blocks, target.shared_bytes // (shared + STATIC_SHARED_BYTES))
    span = ceil_div(rows, max(min(kept, target.processors * at_once // slices), 1))
    return Band(Grid(ceil_div(rows, span) * slices, lanes, shared=shared), span, slices, owned)


def block_each(target: Target, rows: int, width: int) -> Grid:
    return Grid(rows, min(MAX_THREADS, max(target.wave, power_of_two(width) // 8)))


def along(rows: int, width: int, vector: int, steps: int, batches: int = 1) -> tuple[Grid, Tiles]:
    """Each thread keeps to one row, for up to `steps` packs."""
    packs = width // vector
    # Fewer lanes than fill a sector of memory would waste the rest of it.
    lanes = min(TILE_THREADS, power_of_two(max(ceil_div(packs, steps), min(packs, 16))))
    height = TILE_THREADS // lanes
    return _tiled(batches, rows, width, lanes, height, tall=height, wide=lanes * vector * steps)


def down(rows: int, width: int, vector: int, steps: int, batches: int = 1) -> tuple[Grid, Tiles]:
    """Each thread keeps to the columns of one pack, for up to `steps` rows."""
    height = min(power_of_two(rows), TILE_THREADS // min(32, power_of_two(width // vector)))
    lanes = TILE_THREADS // height
    return _tiled(batches, rows, width, lanes, height, tall=height * steps, wide=lanes * vector)


def flat(count: int, vector: int = 1) -> tuple[Grid, Tiles]:
    return along(1, count, vector, MAP_STEPS)


def _tiled(
    batches: int, rows: int, width: int, lanes: int, height: int, tall: int, wide: int
) -> tuple[Grid, Tiles]:
    tiles = Tiles(rows, width, tall, wide, ceil_div(rows, tall), ceil_div(width, wide))
    return Grid(batches * tiles.down * tiles.across, lanes, height), tiles


def _lanes(target: Target, width: int, vector: int, packs: int) -> int | None:
    run = 8 if vector > 1 else 32  # as in held.cuh
    needed = run * ceil_div(width, run * vector * packs)
    lanes = power_of_two(needed) if needed < target.wave else target.wave * ceil_div(needed, target.wave)
    return lanes if lanes <= MAX_THREADS else None


def _height(target: Target, lanes: int, threads: int) -> int:
    """The rows of a block of about `threads`, in whole waves."""
    per_wave = max(target.wave // lanes, 1)
    return max(threads // lanes // per_wave, 1) * per_wave
