import pytest

from opcheck.core.selection import Selection, Tier
from opcheck.suite import select
from tests.released.record import inputs_digest, read


@pytest.mark.parametrize("tier", ["quick", "full", "large"])
def test_every_released_case_is_still_there_with_the_same_inputs(tier):
    for op, released in read("cases")[tier].items():
        cases = {case.id: case for case in select(Selection(Tier(tier), ops=(op,)))}
        assert set(released["ids"]) <= cases.keys()
        assert inputs_digest(map(cases.get, released["ids"]), tier == "quick") == released["inputs"], op
