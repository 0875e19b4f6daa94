import pytest

from changes.diffs import read_diffs
from changes.git import Git
from changes.split import topics
from changes.split.edits import read_edits
from changes.split.facts import read_facts
from changes.split.names import Vocabulary
from changes.split.past import read_steps
from changes.split.pieces import Piece
from changes.split.stack import Kind
from tests.changes.split.stacks import function, paths, split


def op(name):
    camel = name.title().replace("_", "")
    signature = f"void {camel}Kernel(const Tensor& x, float {name}_scale)"
    return {
        f"kernels/{name}_kernel.h": f"#pragma once\n\n{signature};\n",
        f"kernels/gpu/{name}_kernel.cu": f'#include "kernels/{name}_kernel.h"\n\n{signature} {{}}\n',
        f"python/{name}.py": f"def {name}(x, {name}_scale):\n    return ops.{name}(x, {name}_scale)\n",
        f"test/test_{name}_op.py": f"from python.{name} import {name}\n\n{name}(1, {name}_scale=2)\n",
    }


LAUNCHER = {
    "launch/elastic/heartbeat.py": function("send_heartbeat") + function("heartbeat_deadline"),
    "launch/elastic/manager.py": "from .heartbeat import send_heartbeat\n\nsend_heartbeat(1)\n",
    "launch/elastic/watcher.py": "from .heartbeat import heartbeat_deadline\n\nheartbeat_deadline(1)\n",
}


def by_topic(stack):
    found = [set() for _ in stack.topics]
    for part in stack.parts:
        found[part.topic].update(paths(part))
    return sorted(found, key=sorted)


def test_an_op_is_one_topic(repo):
    repo.commit("Start", op("soft_plus"))
    repo.commit("Add", op("hard_swish"))
    assert by_topic(split(repo)) == [set(op("hard_swish"))]


def test_unrelated_work_makes_two_topics(repo):
    repo.commit("Start", op("soft_plus"))
    repo.commit("Add", op("hard_swish") | LAUNCHER)
    assert by_topic(split(repo)) == [set(op("hard_swish")), set(LAUNCHER)]


def test_a_file_that_serves_two_topics_is_shared_between_them(repo):
    flags = "".join(f"flag_{n} = 0\n" for n in range(20))
    base = repo.commit("Start", {"flags.cfg": flags})
    edited = f"hard_swish_scale = 1\n{flags}send_heartbeat = 2\n"
    head = repo.commit("Add", op("hard_swish") | LAUNCHER | {"flags.cfg": edited})
    git = Git.open(repo.path)
    edits = read_edits(git, dict(read_diffs(git, [(head, base)]))[head])
    pieces = [
        Piece(edit, read_facts(edit), edit.hunks, int(edit.path in LAUNCHER), Kind.CODE) for edit in edits
    ]
    shared = [
        each for each in topics.share_out(pieces, Vocabulary.sample(git, base)) if each.path == "flags.cfg"
    ]
    assert [(each.topic, each.uses) for each in shared] == [
        (0, {"hard_swish_scale"}),
        (1, {"send_heartbeat"}),
    ]


@pytest.mark.parametrize(
    ("subject", "together"), [("Document how workers are watched", True), ("wip", False)]
)
def test_a_commit_that_says_what_it_does_keeps_its_files_together(repo, subject, together):
    base = repo.commit("Start", op("soft_plus"))
    repo.commit("Add the hard_swish op", op("hard_swish"))
    repo.commit(subject, LAUNCHER | {"tools/docker/build.sh": "apt install curl\n"})
    assert ({*LAUNCHER, "tools/docker/build.sh"} in by_topic(split(repo, base))) == together


@pytest.mark.parametrize("most", [1, 2, 5])
def test_beyond_the_number_compared_neighbours_share_a_topic(repo, monkeypatch, most):
    monkeypatch.setattr(topics, "MOST_COMPARED", most)
    repo.commit("Start", op("soft_plus"))
    repo.commit("Add", op("hard_swish") | LAUNCHER)
    assert any(topic >= set(LAUNCHER) for topic in by_topic(split(repo)))


def test_the_index_never_shows_what_came_after_the_base(repo, tmp_path):
    shas = [repo.commit(f"Step {n}", {f"file{n}": "x"} if n != 2 else {}) for n in range(5)]
    git = Git.open(repo.path)
    assert len(read_steps(git, shas[4], tmp_path)) == 4
    assert [list(step.paths) for step in read_steps(git, shas[3], tmp_path)] == [["file1"], [], ["file3"]]


def test_a_damaged_index_is_done_without(repo, tmp_path):
    repo.commit("Start", {"a": "1"})
    head = repo.commit("Edit", {"a": "2"})
    (tmp_path / "split-history.sqlite3").write_text("not a database" * 100)
    assert [step.subject for step in read_steps(Git.open(repo.path), head, tmp_path)] == ["Edit"]
