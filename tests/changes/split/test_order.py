"""Without a check, the parts come in an order in which they are likely to run."""

import pytest

from changes.split.stack import Limits
from tests.changes.split import cmake_project
from tests.changes.split.stacks import function, part_of, paths, split

FILLERS = {f"pkg/{name}.txt": f"{name}\n" for name in "bcdefg"}


def stack_of(repo, before, after, files=3):
    repo.commit("Start", before | FILLERS)
    repo.commit("Work", after | dict.fromkeys(FILLERS, "new\n"))
    return split(repo, limits=Limits(files))


@pytest.mark.parametrize(
    ("owner", "user"),
    [
        ("def {}(x):\n    return x\n", "from pkg.z import {0}\n{0}(1)\n"),
        ("def tie(x, {}):\n    return x\n", "from pkg.z import tie\ntie(1, {}=2)\n"),
        ("class Rope:\n    def __init__(self):\n        self.{} = 1\n", "print(rope.{})\n"),
        ("@dataclass\nclass Rope:\n    {}: int\n", "from pkg.z import Rope\nRope({}=1)\n"),
        ("LOOSE, {} = 1, 2\n", "from pkg.z import {}\n"),
    ],
)
def test_a_rename_shares_a_part_with_its_user(repo, owner, user):
    files = ({"pkg/z.py": owner.format(name), "app/a.py": user.format(name)} for name in ("bowline", "hitch"))
    stack = stack_of(repo, *files)
    assert part_of(stack, "pkg/z.py") == part_of(stack, "app/a.py")
    assert not any(part.unmet or part.oversize_reason for part in stack.parts)


def test_a_name_goes_after_its_last_use(repo):
    before = {
        "pkg/alpha.py": function("kept") + function("bowline", 30),
        "z.py": "from pkg.alpha import bowline\nx = 1\n",
    }
    stack = stack_of(repo, before, {"pkg/alpha.py": function("kept"), "z.py": "x = 1\n"}, files=2)
    assert stack.parts[part_of(stack, "pkg/alpha.py")].depends_on == (part_of(stack, "z.py"),)


def test_where_not_all_users_fit_the_library_goes_first_and_what_is_broken_is_named(repo):
    def files(arguments):
        users = ["pkg/user.py", "examples/demo.py", "a_test/test_demo.py"]
        return dict.fromkeys(users, f"from pkg.z import tie\ntie({arguments})\n") | {
            "pkg/z.py": f"def tie({arguments}):\n    pass\n"
        }

    stack = stack_of(repo, files("rope, post"), files("post, rope"))
    core = part_of(stack, "pkg/z.py")
    assert sorted(paths(stack.parts[core])) == ["pkg/user.py", "pkg/z.py"]
    assert core < min(part_of(stack, "examples/demo.py"), part_of(stack, "a_test/test_demo.py"))
    assert "pkg/z.py changes the parameters of tie" in stack.parts[core].unmet[0]


def test_a_test_that_names_nothing_new_follows_the_code_that_it_is_named_for(repo):
    after = {
        "a/flags.cc": 'DEFINE_bool(use_anchors, false, "");\n',
        "a/test/test_anchor_fusion.py": "set_flags(use_anchors=True)\n",
        "z/fusion/policy.cc": "bool Fuse() { return FLAGS_use_anchors; }\n",
        "z/fusion/policy.h": "bool Fuse();\n",
    }
    stack = stack_of(repo, {}, after)
    assert part_of(stack, "a/test/test_anchor_fusion.py") >= part_of(stack, "z/fusion/policy.cc")


def test_a_signature_or_a_rename_in_cpp_takes_its_header_source_and_caller_along(repo):
    repo.commit("Start", cmake_project.BEFORE)
    changed = ["include/scale.h", "src/scale.cc", "app/main.cc", "include/shape.h", "src/shape.cc"]
    repo.commit("Work", {path: cmake_project.AFTER[path] for path in changed} | FILLERS)
    stack = split(repo, limits=Limits(6))
    for name in ("scale", "shape"):
        part = paths(stack.parts[part_of(stack, f"include/{name}.h")])
        assert {f"src/{name}.cc", "app/main.cc"} <= set(part)


def test_a_topic_that_must_be_cut_is_cut_into_small_parts(repo):
    repo.commit("Start", {"README": "x\n"})
    ops = {f"ops/op{n}.py": "from ops.core import launch\n" + function(f"op{n}") for n in range(21)}
    repo.commit("Add", ops | {"ops/core.py": function("launch")})
    stack = split(repo)
    assert part_of(stack, "ops/core.py") == 0
    assert (len(stack.topics), max(len(part.files) for part in stack.parts) <= 10) == (1, True)
