from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from opcheck.core.dtypes import ALL_TYPES, F32, FLOATS
from opcheck.suite import ops_named
from opwatch.starter import trials
from opwatch.starter.limits import limits_for
from opwatch.starter.trials import TensorOf

OPS = ("add", "sum", "norm", "layer_norm", "expand", "pad", "cast", "where", "roll", "clamp", "conv2d")
HELPERS = {
    "FLOATS": set(FLOATS),
    "is_tensor": lambda value: isinstance(value, TensorOf),
    "dtypes": lambda *values: {each.dtype for each in values if isinstance(each, TensorOf)},
}


@cache
def trials_of(name):
    forms = trials.forms(ops_named([name])[0], F32, ALL_TYPES)
    return [*forms, *trials.in_other_types(forms[0], ALL_TYPES)]


@settings(max_examples=60)
@given(st.sampled_from(OPS), st.randoms(use_true_random=False))
def test_the_written_conditions_keep_the_first_form_and_refuse_other_options_that_failed(op, random):
    first, *others = trials_of(op)
    failing = [each for each in others if random.random() < 0.3]
    working = [first, *(each for each in others if each not in failing)]

    limits = limits_for(working, [(each, each.case.id) for each in failing])

    def is_allowed(trial):
        allowed = all(eval(limit.condition, HELPERS | trial.arguments) for limit in limits)
        assert allowed == all(limit.holds(trial) for limit in limits)
        return allowed

    allowed = list(filter(is_allowed, [first, *others]))
    assert allowed[0] is first
    proven = [each.options for each in working]
    assert [each.case.id for each in allowed if each.options not in proven] == []
