import pytest

from opcheck.core.selection import Selection, Tier
from opcheck.suite import select
from tests.opcheck.toy import create_toy, run_toy, statuses
from tests.released.record import inputs_digest, read


@pytest.mark.parametrize("tier", ["quick", "full", "large"])
def test_every_released_case_is_still_there_with_the_same_inputs(tier):
    for op, released in read("cases")[tier].items():
        cases = {case.id: case for case in select(Selection(Tier(tier), ops=(op,)))}
        assert set(released["ids"]) <= cases.keys()
        assert inputs_digest(map(cases.get, released["ids"]), tier == "quick") == released["inputs"], op


def test_a_released_adapter_gets_every_released_case_and_no_new_kind_of_argument():
    def kinds(case):
        arguments = {name: type(value) for name, value in case.attributes.items()}
        types = {each.blank.stored for each in case.operands()} | {
            case.attributes.get("dtype", case.setup.dtype)
        }
        return {*arguments.items(), *types}

    for op, released in read("cases")["quick"].items():
        cases = select(Selection(ops=(op,)))
        plain = {case.id: case for case in cases if case.op.plain(case.setup)}
        assert set(released["ids"]) <= plain.keys()
        known = set().union(*(kinds(plain[id]) for id in released["ids"]))
        assert [id for id, case in plain.items() if not kinds(case) <= known] == []


@pytest.mark.parametrize(("flag", "status"), [("", "unsupported"), ("ALL_ARGUMENTS = True", "error")])
def test_an_adapter_asks_for_the_wider_calls(tmp_path, flag, status):
    report = run_toy(create_toy(tmp_path, adapter=flag), ids=("sum/forward/float32/two-axes",))
    assert statuses(report) == [status]
