"""The search that mends a stack, against checks that are rules over its units. No git is involved."""

import random
from itertools import pairwise

import pytest

from changes.hunks import Hunk
from changes.split.clues import Clues, complaint, same_failure
from changes.split.mending import Mender
from changes.split.plans import ABSENT, FREE, IN_THE_WAY, Plan, PlannedPart, Unit
from changes.split.stack import Limits
from changes.split.trials import Answer, Step, Trials


class Waiting(Exception):
    pass


def plan_of(parts, stages=None):
    """Each letter is a file."""

    def unit(path):
        return Unit(path, path, Hunk(0, 0, 0, 1), 1, 0, (stages or {}).get(path, FREE))

    return Plan(
        "", "", ("",), tuple(PlannedPart(each, tuple(map(unit, each)), reason="As it is.") for each in parts)
    )


def needing(*needs):
    """`ab` says that a fails without b."""
    return lambda step: Answer(all(other in step.tree for one, other in needs if one in step.tree))


def mend(plan, check, most=500, files=20):
    def step(units):
        return Step("", "".join(sorted(unit.path for unit in units)))

    trials = Trials(step, check, most, lambda _: None)
    trials.ask(frozenset()), trials.ask(frozenset(plan.units))
    return *Mender(plan, trials, Clues({}), Limits(files)).mend(), trials.made


def letters(plan):
    return ["".join(sorted(part.paths)) for part in plan.parts]


@pytest.mark.parametrize(
    ("parts", "needs", "mended"),
    [
        ("ab cd ef", "ca", "ab cd ef"),
        ("ab cd ef", "ae", "ef ab cd"),  # reordered
        ("ab cd ef", "ae ea", "abe cd f"),  # one file is moved
        ("ab cd ef", "ae fb", "abe cd f"),  # each needs the other, through different files
        ("abc d", "ad da", "ad bc"),  # the part that is needed is not swallowed
        ("a b c", "ac ca", "ac b"),  # joined
    ],
)
def test_a_step_is_mended_with_the_least_upheaval(parts, needs, mended):
    plan, proven, _ = mend(plan_of(parts.split()), needing(*needs.split()))
    assert (letters(plan), all(proven)) == (mended.split(), True)


def test_only_one_knot_stays_over_the_limit_and_says_why():
    pairs = ["ad", "da", "be", "eb", "cf", "fc"]
    plan, _, _ = mend(plan_of(["abc", "def"]), needing(*pairs), files=4)
    assert letters(plan) == ["ad", "be", "cf"]
    plan, _, _ = mend(plan_of(["abc", "def"]), needing("ab", "bd", "de", "ea"), files=4)
    assert letters(plan) == ["abde", "c", "f"]
    assert "unless these edits are made together" in plan.parts[0].excuse


@pytest.mark.parametrize("seed", range(60))
def test_whatever_the_check_and_the_budget_what_is_called_proven_passes(seed):
    draw = random.Random(seed)
    paths = "abcdefghijklmn"
    cuts = [0, *sorted(draw.sample(range(1, len(paths)), draw.randint(1, 6))), len(paths)]
    stages = draw.choice([{}, {"a": IN_THE_WAY - 2, "b": IN_THE_WAY - 1, "c": IN_THE_WAY, "n": ABSENT}])
    plan = plan_of([paths[start:stop] for start, stop in pairwise(cuts)], stages)
    rules = needing(*(draw.sample(paths, 2) for _ in range(draw.randint(0, 12))))
    whims, most, asked = draw.choice([0, 0.5]), draw.choice([2, 4, 8, 15, 500]), []

    def passes(tree):
        return tree in ("", paths) or (rules(Step("", tree)).passed and random.Random(tree).random() >= whims)

    def check(step):
        asked.append(step.tree)
        return Answer(passes(step.tree))

    mended, proven, made = mend(plan, check, most, files=draw.randint(2, 8))
    assert sorted(unit.path for unit in mended.units) == list(paths)
    assert made == len(asked) == len(set(asked)) <= most
    steps = ["".join(sorted("".join(letters(mended)[: index + 1]))) for index in range(len(proven))]
    assert all(step in asked and passes(step) for step, said in zip(steps, proven, strict=True) if said)
    assert len(proven) == len(mended.parts)
    assert all(proven) or most <= len(plan.parts)


def test_starting_over_at_each_missing_answer_comes_to_the_same():
    plan, rules, known = plan_of(["ab", "cd", "ef"]), needing("ae", "ea", "df"), {}

    def check(step):
        if step.tree not in known:
            known[step.tree] = rules(step)
            raise Waiting
        return known[step.tree]

    for _ in range(100):
        try:
            mended = mend(plan, check)
            break
        except Waiting:
            continue
    assert mended == mend(plan, rules)
    assert len(known) == mended[2]


def test_the_complaint_is_the_error_and_not_the_source_that_it_quotes():
    output = 'Traceback:\n  File "a.py", line 3\n    except ImportError: f()\nNameError: no f\nTook 3 s.'
    assert complaint(output) == "NameError: no f"
    assert same_failure(output, output.replace("3", "41"))
    assert not same_failure(output, output.replace("a.py", "b.py"))


@pytest.mark.parametrize("most", [9, 10, 11])
def test_a_search_that_is_cut_short_does_not_join_the_whole_stack(most):
    plan, proven, _ = mend(plan_of("abcdefgh"), needing("ab", "ba"), most)
    assert (letters(plan), all(proven)) == (["ab", *"cdefgh"], True)
