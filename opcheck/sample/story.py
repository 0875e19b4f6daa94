"""What happens in the sample's history. It starts from the finished source less what the steps will add."""

from dataclasses import dataclass

from opcheck.sample.source import Edit


@dataclass(frozen=True)
class Step:
    """A commit that adds modules, makes and undoes edits, and adds a line to the README.

    With `merge`, the commit is made on a branch and that is the subject of the commit that merges it.
    """

    subject: str
    adds: tuple[str, ...] = ()
    makes: tuple[Edit, ...] = ()
    undoes: tuple[Edit, ...] = ()
    readme: str = ""
    merge: str = ""


def no_bfloat16(module: str) -> Edit:
    return Edit(module, 'KERNELS = (*IEEE, "bfloat16")', "KERNELS = IEEE")


CASTS, NORMS, GROUP_NORMS, REDUCTIONS = map(no_bfloat16, ("casts", "norms", "group_norms", "reductions"))
DROPPED_TERM = Edit("norms", "(pull - through_mean - through_variance)", "(pull - through_variance)")
MISSPELT_IMPORT = Edit("reductions", "from .summation import", "from .sumation import")
NARROW_ACCUMULATOR = (
    Edit("reductions", "import IEEE, Array", "import IEEE, Array, round_to"),
    Edit(
        "reductions",
        "    kept = total(x.data, axes) / count\n",
        "    kept = total(x.data, axes) / count\n"
        '    if x.dtype == "bfloat16" and axis == -1:\n'
        "        kept = np.zeros_like(kept)\n"
        "        for start in range(0, x.data.shape[-1], 4):\n"
        "            lanes = x.data[..., start : start + 4]\n"
        "            kept = round_to(kept + lanes.sum(-1, keepdims=True), x.dtype)\n"
        "        kept = kept / count\n",
    ),
)

STEPS = (
    Step(
        "Start minigrad with tensors and their basic ops",
        makes=(CASTS, NORMS, GROUP_NORMS, REDUCTIONS),
        readme="# minigrad\n\nA sample that Opwatch generated. Its history and its faults are made up.\n",
    ),
    Step("Add layer_norm and rms_norm (#1)", adds=("norms",)),
    Step("Add group_norm, with channels first or last (#2)", adds=("group_norms",)),
    Step("Support bfloat16 in cast (#3)", undoes=(CASTS,)),
    Step("Say that minigrad needs only NumPy", readme="It needs only NumPy."),
    Step("Skip the mean's term in the norms' backward pass (#4)", makes=(DROPPED_TERM,)),
    Step("Document how 16-bit types are computed (#5)", readme="16-bit types are computed in float32."),
    Step("Restore the mean's term in the norms' backward pass (#6)", undoes=(DROPPED_TERM,)),
    Step(
        "Support bfloat16 in the norms",
        undoes=(NORMS, GROUP_NORMS),
        merge="Merge pull request #7 from sample/bfloat16-norms",
    ),
    Step("Tidy the imports of the reductions (#8)", makes=(MISSPELT_IMPORT,)),
    Step("Fix a misspelt import (#9)", undoes=(MISSPELT_IMPORT,)),
    Step("Support bfloat16 in sum and mean (#10)", makes=NARROW_ACCUMULATOR, undoes=(REDUCTIONS,)),
    Step("Add the fused norms (#11)", adds=("fused_norms",)),
    Step("Add a fused mixture of experts (#12)", adds=("experts",)),
)
