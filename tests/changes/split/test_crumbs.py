import numpy as np
import pytest

from changes.split import placing_tests
from changes.split.bonds import bonds, mended
from changes.split.crumbs import fold_crumbs
from changes.split.names import Vocabulary
from changes.split.needs import Need, Why
from changes.split.stack import Limits
from tests.changes.split.edited import facts_of, pieces_of
from tests.changes.split.stacks import function


@pytest.mark.parametrize(
    ("owner", "user", "bound"),
    [
        (("a.py", "", function("tie_knot")), ("b.py", "", "tie_knot(1)\n"), True),
        (("a.py", "", function("tie_knot")), ("b.py", "", function("tie_knot")), False),
        (("a.py", "", function("run")), ("b.py", "", "run(1)\n"), False),
        (("ring.cc", None, "int x;\n"), ("CMakeLists.txt", "", "add(ring.cc)\n"), True),
        (("ring.cc", "int x;\n", None), ("CMakeLists.txt", "add(ring.cc)\n", ""), True),
        (("flags.cc", "", "DEFINE_bool(use_ring, 0);\n"), ("test_a.py", "", "set('FLAGS_use_ring')\n"), True),
    ],
)
def test_a_new_name_binds_its_owner_to_its_users(owner, user, bound):
    files = facts_of({path: texts for path, *texts in (owner, user)})
    assert list(bonds(files, Vocabulary({}))) == [(owner[0], user[0])] * bound


@pytest.mark.parametrize(("listed", "topics"), [("ring.cc", [0, 1, 0]), ("ring.cc knot.cc", [0, 1, 2])])
def test_a_bond_joins_topics_unless_its_file_serves_several(listed, topics):
    files = dict.fromkeys(("ring.cc", "knot.cc"), (None, "run();\n" * 20)) | {"BUILD": ("", listed)}
    units = [[file] for file in facts_of(files)]
    assert mended(units, Vocabulary({}), np.arange(3), np.eye(3)).tolist() == topics


@pytest.mark.parametrize(
    ("path", "lines", "chance", "joins"),
    [("a.h", 1, 0.6, True), ("test_a.py", 90, 0.6, True), ("a.py", 90, 0.6, False), ("a.h", 1, 0.1, False)],
)
def test_a_crumb_joins_the_topic_that_it_likely_serves(path, lines, chance, joins):
    files = facts_of({"x.py": ("", "x\n" * 50), "y.py": ("", "y\n" * 50), path: ("", "z\n" * lines)})
    likely = np.array([[1, 0, 0.05], [0, 1, chance], [0.05, chance, 1]])
    topics = mended([[file] for file in files], Vocabulary({}), np.arange(3), likely)
    assert topics.tolist() == [0, 1, 1 if joins else 2]


def test_a_few_lines_join_the_closest_part_that_keeps_the_order_and_the_limits():
    sizes = {"a.py": 50, "b.py": 50, "crumb.py": 1, "c.py": 50}
    a, b, crumb, c = pieces_of({path: ("", "x\n" * size) for path, size in sizes.items()})
    parts, ties = [[a], [b], [crumb], [c]], {(a, crumb): 2.0, (crumb, c): 1.0}
    assert fold_crumbs(parts, [], ties, Limits()) == [[a, crumb], [b], [c]]
    assert fold_crumbs(parts, [Need(b, crumb, Why.DEFINED, "x")], ties, Limits()) == [[a], [b], [crumb, c]]
    assert fold_crumbs(parts, [], ties, Limits(files=2)) == parts


def test_a_test_follows_the_code_unless_it_uses_the_code_beside_it():
    flags, test, code = pieces_of(dict.fromkeys(["flags.cc", "test_fusion.py", "policy.cc"], ("", "x\n")))
    parts, flag = [[flags, test], [code]], Need(flags, test, Why.FLAG, "x")
    assert placing_tests.tests_last(parts, [flag], Limits()) == [[flags], [code, test]]
    assert placing_tests.tests_last(parts, [flag], Limits(files=2)) == [[flags], [code], [test]]
    assert placing_tests.tests_last(parts, [Need(flags, test, Why.DEFINED, "x")], Limits()) == parts
    assert placing_tests.tests_last(parts, [Need(test, code, Why.DROPS, "x")], Limits()) == parts
