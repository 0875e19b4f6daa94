import pytest

from changes.split import topics
from changes.split.stack import Kind, Limits, Replacement, Rule
from tests.changes.split.stacks import function, part_of, paths, split


def test_a_definition_comes_before_its_use_whatever_the_paths_say(repo):
    repo.commit("Start", {"a/user.cu": "int x;\n", "m/tool.py": "x = 1\n", "z/ring.h": "#pragma once\n"})
    repo.commit(
        "Add a ring",
        {
            "a/user.cu": "int x;\n\n__global__ void Run() {\n  RingBuffer<int> ring;\n}\n",
            "z/ring.h": "#pragma once\n\ntemplate <class T>\nclass RingBuffer {\n  T* data_;\n};\n",
            "m/tool.py": "from z.knots import tie_knot\n\nx = tie_knot(1)\n",
            "z/knots.py": function("tie_knot"),
        },
    )
    stack = split(repo, limits=Limits(files=2))
    assert stack.parts[part_of(stack, "a/user.cu")].depends_on == (part_of(stack, "z/ring.h"),)
    assert stack.parts[part_of(stack, "m/tool.py")].depends_on == (part_of(stack, "z/knots.py"),)
    assert stack.parts[part_of(stack, "z/ring.h")].title.startswith("ring.h: add RingBuffer")


def test_a_flag_is_defined_before_it_is_read(repo):
    repo.commit("Start", {"README": "x\n"})
    repo.commit("Add", {"a.cc": "bool on = FLAGS_use_ring;\n", "z.cc": 'DEFINE_bool(use_ring, false, "");\n'})
    stack = split(repo, limits=Limits(files=2))
    assert stack.parts[part_of(stack, "a.cc")].depends_on == (part_of(stack, "z.cc"),)


def test_a_build_file_follows_its_new_source_and_a_deletion_follows_its_last_use(repo):
    repo.commit("Start", {"CMakeLists.txt": "add(legacy.cc)\n", "legacy.cc": "int Legacy();\n"})
    repo.commit(
        "Swap", {"CMakeLists.txt": "add(modern.cc)\n", "legacy.cc": None, "modern.cc": "void New() {}\n"}
    )
    stack = split(repo, limits=Limits(files=2))
    assert [paths(part) for part in stack.parts] == [["modern.cc"], ["CMakeLists.txt"], ["legacy.cc"]]


def test_tests_stay_with_what_they_test(repo):
    repo.commit("Start", {"README": "x\n"})
    ops = ["swish", "mish", "gelu"]
    sources = {f"ops/{op}.py": function(f"{op}_forward") for op in ops}
    tests = {f"tests/test_{op}.py": f"from ops.{op} import {op}_forward\n\n{op}_forward(1)\n" for op in ops}
    repo.commit("Add ops", sources | tests)
    stack = split(repo, limits=Limits(files=3))
    assert sorted(map(paths, stack.parts)) == sorted([f"ops/{op}.py", f"tests/test_{op}.py"] for op in ops)
    assert "test_mish.py tests mish.py." in stack.parts[part_of(stack, "ops/mish.py")].reason


def test_a_large_file_is_cut_between_its_definitions(repo):
    repo.commit("Start", {"README": "x\n"})
    repo.commit("Add", {"big.py": "".join(function(f"step_{n}", 397) for n in range(5))})
    stack = split(repo)
    assert sorted(part.added for part in stack.parts) == [400, 800, 800]
    assert [part.depends_on for part in stack.parts] == [(), (0,), (1,)]
    assert not any(part.oversize_reason for part in stack.parts)


def test_a_large_class_is_cut_between_its_methods(repo):
    repo.commit("Start", {"README": "x\n"})
    methods = "".join(f"  void Step{n}() {{\n" + "    ++x;\n" * 598 + "  }\n" for n in range(3))
    repo.commit("Add", {"big.h": f"class Big {{\n{methods}}};\n"})
    assert [part.added // 100 for part in split(repo).parts] == [6, 6, 6]


def test_one_block_over_the_limit_says_why_and_stands_alone(repo):
    repo.commit("Start", {"README": "x\n"})
    repo.commit("Add", {"table.py": function("lookup", 1200), "test_table.py": "from table import lookup\n"})
    large, small = split(repo).parts
    assert paths(large) == ["table.py"]
    assert "no hunk or definition" in large.oversize_reason
    assert small.oversize_reason is None


def test_quick_edits_get_parts_of_their_own(repo):
    before = {
        "old.py": function("moved"),
        "gone.py": function("dropped", 9),
        "wide.cc": "int f(int a,int b);\n",
    }
    repo.commit("Start", before | {"api.h": "// Generated. DO NOT EDIT.\nint a;\n", "real.py": "x = 1\n"})
    after = {
        "old.py": None,
        "new.py": before["old.py"],
        "gone.py": None,
        "wide.cc": "int f(int a,\n  int b);\n",
    }
    repo.commit("Tidy", after | {"api.h": "// Generated. DO NOT EDIT.\nint b;\n", "real.py": "x = 2\n"})
    assert {part.kind: paths(part) for part in split(repo).parts} == {
        Kind.RENAME: ["new.py"],
        Kind.DELETION: ["gone.py"],
        Kind.FORMAT: ["wide.cc"],
        Kind.GENERATED: ["api.h"],
        Kind.CODE: ["real.py"],
    }


@pytest.mark.parametrize(
    ("path", "before", "after", "kind"),
    [
        ("a.py", "f('x',  [1,2])\n", 'f(\n    "x",\n    [1, 2],\n)\n', Kind.FORMAT),
        ("a.py", "if x:\n    a()\n    b()\n", "if x:\n    a()\nb()\n", Kind.CODE),
        ("a.cc", 's = "a b";\n', 's = "a  b";\n', Kind.CODE),
        ("a.cc", "// lock\nhold();\n", "// lock hold();\n", Kind.CODE),
        ("a.yaml", "a:\n  b: 1\n", "a:\nb: 1\n", Kind.CODE),
        ("a.yaml", "a: 1\r\n", "a: 1\n", Kind.FORMAT),
        ("a.py", "x = 1\n", "# DO NOT EDIT\nx = 2\n", Kind.CODE),
    ],
)
def test_only_what_keeps_the_meaning_is_called_quick(repo, path, before, after, kind):
    repo.commit("Start", {path: before})
    repo.commit("Edit", {path: after})
    assert [part.kind for part in split(repo).parts] == [kind]


def test_one_edit_over_many_files_is_one_part_with_its_exceptions(repo):
    def op(number, namespace, last="lock();"):
        return f"void Op{number}() {{\n  throw {namespace}::errors::Bad({number});\n\n  {last}\n}}\n"

    repo.commit("Start", {f"ops/op{n}.cc": op(n, "platform") for n in range(60)})
    repo.commit(
        "Move",
        {f"ops/op{n}.cc": op(n, "phi") for n in range(60)} | {"ops/op7.cc": op(7, "phi", "// lock();")},
    )
    [part] = split(repo).parts
    assert (part.kind, part.title) == (Kind.REPEATED, "Replace platform with phi in 60 files")
    assert part.oversize_reason
    assert part.pattern.rules == (Rule("platform", "phi", 60),)
    [exception] = part.pattern.exceptions
    assert (exception.path, exception.replacements) == (
        "ops/op7.cc",
        (Replacement("  lock();", "  // lock();", 4),),
    )


def test_a_sweep_over_more_files_than_are_compared(repo, monkeypatch):
    monkeypatch.setattr(topics, "MOST_COMPARED", 3)
    for name in ("old_name", "new_name"):
        swept = {f"d{n % 4}/f{n}.py": f"{name}({n})\n" for n in range(12)}
        repo.commit("Sweep", swept | {f"d{n}/own.py": function(f"{name}{n}", 40) for n in range(4)})
    assert [len(part.files) for part in split(repo).parts if part.kind == Kind.REPEATED] == [12]


def test_many_deletions_are_cut_evenly_under_the_limit(repo):
    repo.commit("Start", {f"old/op{n}.py": function("legacy") for n in range(24)})
    repo.commit("Drop", {f"old/op{n}.py": None for n in range(24)})
    assert [len(part.files) for part in split(repo).parts] == [12, 12]
