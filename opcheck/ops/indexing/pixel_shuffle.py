"""Between a square of pixels and as many channels."""

from opcheck.ops.declare import Array, Setup, change
from opcheck.ops.indexing.moving import mover


def shuffle(x: Array, factor: int) -> Array:
    batch, channels, height, width = x.shape
    squares = x.reshape(batch, channels // factor**2, factor, factor, height, width)
    return squares.transpose(0, 1, 4, 2, 5, 3).reshape(*squares.shape[:2], height * factor, width * factor)


def unshuffle(x: Array, factor: int) -> Array:
    batch, channels, height, width = x.shape
    rows, columns = height // factor, width // factor
    squares = x.reshape(batch, channels, rows, factor, columns, factor)
    return squares.transpose(0, 1, 3, 5, 2, 4).reshape(batch, channels * factor**2, rows, columns)


def is_batch_of_images(setup: Setup) -> bool:
    return len(setup.shape) == 4 and 0 not in setup.shape[1:]


PIXEL_SHUFFLE = mover(
    "pixel_shuffle",
    shuffle,
    accepts=lambda setup: is_batch_of_images(setup) and not setup.shape[1] % setup.attributes["factor"] ** 2,
    shape=(2, 8, 3, 5),
    arrange=lambda rows, width: (1, 4, rows, width),
    attributes={"factor": 2},
    variants={"factor-3": change(shape=(1, 18, 2, 3), attributes={"factor": 3})},
    rare_variants={"factor-1": change(attributes={"factor": 1})},
    bindings={"paddle": "F.pixel_shuffle", "torch": "F.pixel_shuffle"},
)
PIXEL_UNSHUFFLE = mover(
    "pixel_unshuffle",
    unshuffle,
    accepts=lambda setup: (
        is_batch_of_images(setup) and not any(size % setup.attributes["factor"] for size in setup.shape[2:])
    ),
    shape=(2, 3, 4, 6),
    arrange=lambda rows, width: (1, rows, 2, 2 * width),
    attributes={"factor": 2},
    variants={"factor-3": change(shape=(1, 2, 6, 9), attributes={"factor": 3})},
    rare_variants={"factor-1": change(attributes={"factor": 1})},
    bindings={"paddle": "F.pixel_unshuffle", "torch": "F.pixel_unshuffle"},
)
