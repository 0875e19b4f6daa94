"""A plan rebuilds its stack, and adds up to the change however it is edited or carried over."""

import contextlib
import json
import random

import pytest

from changes.git import Git
from changes.split.carrying import carry_over
from changes.split.plans import Plan, PlanError
from changes.split.splitting import open_change
from changes.split.stack import Kind, Limits
from tests.changes.split.stacks import applied, function
from tests.repos import Repo

LINES = "".join(f"line {n}\n" for n in range(30))


def opened(repo, base="HEAD^", files=2):
    git = Git.open(repo.path)
    return open_change(git, git.resolve(base), repo.head, Limits(files, 12))


def holder(plan, path):
    return next(index for index, part in enumerate(plan.parts) if path in part.paths)


@pytest.fixture(scope="module")
def tangled(tmp_path_factory):
    """A bundle, and a change with a cut file, a rename, a file in a folder's way and a lost blob."""
    repo = Repo.create(tmp_path_factory.mktemp("plans") / "project")
    repo.commit("Start", {"notes.txt": LINES, "old.py": function("moved"), "way": "a file\n"})
    repo.commit("Add a (#11)", {"a.py": "a = 1\n"})
    repo.commit("Add b (#12)", {"b.py": "b = 1\n"})
    (repo.path / "way").unlink()
    files = {
        "notes.txt": "first\n" + LINES + "last\n",
        "old.py": None,
        "new.py": function("moved"),
        "way/in.py": "from knots import tie_knot\n",
        "knots.py": function("tie_knot"),
        "big.py": "".join(function(f"step_{n}") for n in range(4)),
        "big.bin": b"\0\1",
    }
    repo.commit("Work", files)
    whole = repo.clone(repo.path.parent / "whole")
    repo.lose("HEAD:big.bin")
    with opened(repo, "HEAD~3") as splitter:
        yield splitter, splitter.propose(), whole


def test_a_stored_plan_gives_the_same_commits(tangled):
    splitter, split, _ = tangled
    stored = json.loads(json.dumps(split.plan.as_json()))
    with open_change(splitter.git, splitter.base, splitter.head.sha, splitter.limits) as later:
        again = later.build(Plan.from_json(stored))
    assert (again.commits, again.stack, again.plan) == (split.commits, split.stack, split.plan)


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_add_up_to_the_change(tangled, seed):
    splitter, split, whole = tangled
    draw, plan = random.Random(seed), split.plan
    for _ in range(15):
        one, other = (draw.randrange(len(plan.parts)) for _ in range(2))
        path = draw.choice(plan.parts[one].paths)
        edit, *arguments = draw.choice(
            [
                (plan.join, one, other),
                (plan.move_part, one, other),
                (plan.move_file, path, one, other),
                (plan.move_file, path, one, None),
            ]
        )
        with contextlib.suppress(PlanError):
            plan = edit(*arguments)
    assert plan != split.plan
    built = splitter.build(plan)
    assert applied(whole, plan.base, map(built.patch, range(len(plan.parts)))) == splitter.head.tree
    middle = len(plan.parts) // 2
    step = splitter.step({unit for part in plan.parts[: middle + 1] for unit in part.units})
    assert [step.tree] == splitter.scratch.words("rev-parse", f"{built.commits[middle]}^{{tree}}")
    assert {unit.digest for unit in carry_over(plan, split.plan).units} == {
        each.digest for each in plan.units
    }
    assert [part.key for part in carry_over(plan, split.plan).parts] == [part.key for part in plan.parts]


def test_an_edit_that_cannot_be_made_says_why(tangled):
    plan = tangled[1].plan
    for cause, edit, *arguments in [
        ("#11 must come before #12", plan.move_part, 1, 0),
        ("way must come before", plan.move_part, holder(plan, "way"), holder(plan, "way/in.py")),
        ("big.bin must be in the last part", plan.join, 3, holder(plan, "big.bin")),
        ("there is no part 100", plan.join, 0, 99),
        ("part 1 does not hold new.py", plan.move_file, "new.py", 0, 1),
        ("names each of the", plan.reorder, [0, 0]),
        ("a title has", plan.rename, 0, " \n"),
        ("not a plan", Plan.from_json, {"parts": 1}),
    ]:
        with pytest.raises(PlanError, match=cause):
            edit(*arguments)


def test_a_plan_that_lacks_anything_is_refused(tangled):
    splitter, split, _ = tangled
    for unit in split.plan.units:
        with pytest.raises(PlanError, match="do not add up"):
            splitter.build(split.plan.with_parts(part.without([unit]) for part in split.plan.parts))


def test_a_broken_dependency_is_named_and_a_given_title_stays(tangled):
    splitter, split, _ = tangled
    user, owner = holder(split.plan, "way/in.py"), holder(split.plan, "knots.py")
    assert not any(part.unmet for part in split.stack.parts)
    plan = split.plan.rename(user, "Tie 结").move_part(user, owner).join(0, 1)
    first, *_ = parts = splitter.build(plan).stack.parts
    assert (first.title, first.kind, len(first.files)) == ("Merge #11 and #12", Kind.MERGED, 2)
    assert parts[owner - 1].title == "Tie 结"
    assert parts[owner - 1].unmet == (f"way/in.py takes in knots.py, which part {owner + 1} adds.",)


def test_branches_are_made_in_a_shallow_clone_that_lacks_a_blob(tangled, repo, tmp_path):
    for step in range(3):
        repo.commit("Step", {"a.py": f"x = {step}\n", "b.py": f"y = {step}\n"})
    shallow = repo.clone(tmp_path / "shallow", "--depth=2")
    with opened(shallow) as splitter:
        names = splitter.propose().create_branches("review")
    assert shallow.git("diff", "--name-only", *names) == "b.py"
    splitter, split, _ = tangled
    assert splitter.git.resolve(split.create_branches("review")[-1]) == split.commits[-1]


def test_keys_and_edits_outlive_a_rebase_and_a_push(repo):
    base = repo.commit("Start", {"notes.txt": LINES, "one.txt": "1\n", "two.txt": "2\n"})
    work = {"one.txt": "one\n", "two.txt": "two\n", "three.py": function("third")}
    repo.commit("Work", work | {"notes.txt": LINES + "last\n"})
    with opened(repo) as splitter:
        plan = splitter.propose().plan
    plan = plan.join(holder(plan, "one.txt"), holder(plan, "notes.txt"))
    plan = plan.rename(holder(plan, "two.txt"), "Second").reorder([2, 1, 0])

    repo.git("reset", "--hard", base)
    repo.commit("Move on", {"notes.txt": "above\n" + LINES})
    repo.commit("Work", work | {"notes.txt": f"above\n{LINES}last\n", "two.txt": "TWO\n", "four.txt": "4\n"})
    with opened(repo) as splitter:
        carried = splitter.build(carry_over(plan, splitter.propose().plan)).plan
    [new] = [part for part in carried.parts if part.paths == ["four.txt"]]
    others = [part for part in carried.parts if part is not new]
    assert [part.paths for part in others] == [part.paths for part in plan.parts]
    changed = [now for now, before in zip(others, plan.parts, strict=True) if now.key != before.key]
    assert [(part.title, part.paths) for part in changed] == [("Second", ["two.txt"])]


def test_the_same_line_added_elsewhere_is_another_diff(repo):
    repo.commit("Start", {"notes.txt": LINES})
    keys = set()
    for line in ("line 3\n", "line 9\n"):
        repo.commit("Lock", {"notes.txt": LINES.replace(line, f"{line}lock\n")})
        with opened(repo) as splitter:
            keys.add(splitter.propose().plan.parts[0].key)
        repo.git("reset", "--hard", "HEAD^")
    assert len(keys) == 2
