"""`opwatch verify` gives a change the full tier on its touched ops, as the server does."""

import pytest

from tests import toy
from tests.opwatch.test_verify import summary, verify

pytestmark = pytest.mark.long

OPS = """
from opcheck.ops.declare import F32, Exact, Input, Op, Trait

OPS = [Op("doubled", (Input("x"),), lambda x: {"out": Exact(2 * x)}, traits=Trait.NONE, dtypes=(F32,))]
"""
KERNEL = (
    "import numpy as np\n\ndef doubled(tensor):\n    return np.asarray(tensor + tensor{}, tensor.dtype)\n"
)


def test_a_fault_at_a_rare_width_is_blamed_unless_the_quick_tier_is_named(opwatch, repo, tmp_path):
    first = repo.commit("Start", {"toy.py": "from ops.doubled import *", "ops/doubled.py": KERNEL.format("")})
    repo.commit("Speed it up", {"ops/doubled.py": KERNEL.format(" + (tensor.shape[-1:] == (129,))")})
    (tmp_path / "ops.py").write_text(OPS)
    (tmp_path / "adapter.py").write_text(toy.ADAPTER + "\nop_doubled = lambda x: toy.doubled(x)\n")
    (tmp_path / "own.toml").write_text('adapter = "adapter.py"\nops_file = "ops.py"\nops = ["doubled"]')
    opwatch.run("ingest", str(repo.path), "--config", str(tmp_path / "own.toml")).check_returncode()

    status, changes = verify(opwatch, first)
    assert (status, summary(changes)) == (1, [("regression", ["doubled/forward/float32/width-129"], [])])
    assert changes[0]["variants"] == {"cpu": "regression"}
    assert summary(verify(opwatch, first, "--tier", "quick")[1]) == [("unchanged", [], [])]
