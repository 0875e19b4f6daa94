"""Right implementations of minigrad that differ in the order of their sums. None may raise an alarm."""

from opcheck.sample.source import Edit

SUM = "    return np.ascontiguousarray(rows).sum(-1)\n"


def summing(*lines: str) -> Edit:
    return Edit("summation", SUM, "".join(f"    {line}\n" for line in lines))


def padded_to(multiple: str) -> str:
    return f"rows = np.pad(rows, [(0, 0), (0, -rows.shape[1] % {multiple} + {multiple})])"


ORDERS: dict[str, tuple[Edit, ...]] = {
    "pairwise": (),
    "sequential": (summing(padded_to("1"), "return np.cumsum(rows, -1)[:, -1]"),),
    "warp": (
        summing(
            padded_to("32"),
            "lanes = np.cumsum(rows.reshape(len(rows), rows.shape[1] // 32, 32), 1)[:, -1]",
            "for offset in (16, 8, 4, 2, 1):",
            "    lanes = lanes[:, :offset] + lanes[:, offset:]",
            "return lanes[:, 0]",
        ),
    ),
    "blocks-backward": (
        summing(
            padded_to("64"),
            "blocks = np.cumsum(rows.reshape(len(rows), rows.shape[1] // 64, 64), -1)[..., -1]",
            "return np.cumsum(blocks[:, ::-1], -1)[:, -1]",
        ),
        # As kernels do that fold the mean into the shift.
        Edit("norms", "unit = (x - mean) * rstd", "unit = x * rstd - mean * rstd"),
    ),
}
