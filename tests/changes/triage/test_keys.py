"""A key stays with its finding from head to head, and passes to no other."""

import random
from dataclasses import replace

import pytest

from changes.triage.examining import examine
from changes.triage.findings import Finding
from changes.triage.keys import inheriting_keys, told_apart
from changes.triage.snapshot import Snapshot
from changes.triage.source import Source
from tests.changes.triage.test_examining import FAULTY, SOUND, TEST, padded

LEFT_IN = "print(x)"
STEPS = [f"step_{number}(x)" for number in range(8)]


class Head:
    """Files in memory, with a finding on each line that is `LEFT_IN`."""

    def __init__(self, files):
        self.sources = {path: Source(path, text.encode()) for path, text in files.items()}
        self.get = self.sources.get
        self.findings = told_apart(
            Finding("rule", path, number, "", subject=f"{source.scope_at(source.span_of(number).end - 1)} x")
            for path, source in self.sources.items()
            for number, line in enumerate(source.text.split("\n"), 1)
            if line.strip() == LEFT_IN
        )

    def after(self, *earlier):
        self.findings = inheriting_keys(self, self.findings, [(each, each.findings) for each in earlier])
        return self

    @property
    def keys(self):
        return [each.key for each in sorted(self.findings, key=lambda each: (each.path, each.line))]


def function(*body, name="f"):
    return f"def {name}(x):\n" + "".join(f"    {line}\n" for line in body)


BODY = [*STEPS[:4], LEFT_IN, *STEPS[4:]]


def test_a_key_that_was_stored_is_still_the_findings():
    assert Finding("debug-output", "lib/e.py", 2, "", subject="f print(x)").key == "98b00459aba8"


@pytest.mark.parametrize("seed", range(20))
def test_keys_stay_with_their_lines_as_others_like_them_come_and_go(seed):
    rng = random.Random(seed)
    keys, path, name, heads = {}, "a.py", "f", []
    places = set()
    for push in range(8):
        places = places ^ {rng.randrange(len(STEPS))} or {0}
        path, name = rng.choice([(path, name), (f"{push}.py", name), (path, f"f{push}")])
        if len(places) == 1 and places != keys.keys():  # or it would rightly pass for the last one, moved
            places |= keys.keys()
        body = [line for at, step in enumerate(STEPS) for line in [LEFT_IN] * (at in places) + [step]]
        head = Head({path: "import os\n" * rng.randrange(3) + function(*body, name=name)}).after(*heads[-1:])
        now = dict(zip(sorted(places), head.keys, strict=True))

        assert len(set(now.values())) == len(now)
        assert {at: key for at, key in now.items() if key in keys.values()} == {
            at: key for at, key in keys.items() if at in now
        }
        keys, heads = now, [*heads, head]


@pytest.mark.parametrize(
    ("files", "is_same"),
    [
        ({"a.py": function(LEFT_IN, *STEPS)}, True),
        ({"a.py": "", "other.py": function(*BODY)}, True),
        ({"b.py": function(*BODY, name="renamed")}, True),
        ({"a.py": function(*STEPS), "b.py": function(*BODY)}, False),
        ({"a.py": "", "twin.py": function(*BODY)}, False),
        ({"a.py": function("other(x)", LEFT_IN, name="unrelated")}, False),
    ],
)
def test_a_finding_moves_only_with_its_code(files, is_same):
    first = Head({"a.py": function(*BODY), "other.py": "", "twin.py": function(*STEPS)})
    assert (Head(files).after(first).keys == first.keys) == is_same


def test_a_copy_is_new_and_a_finding_that_comes_back_is_not():
    first = Head({"b.py": function(*BODY)})
    copied = Head({"a.py": function(*BODY), "b.py": function(*BODY)}).after(first)
    assert [key in first.keys for key in copied.keys] == [False, True]

    without = Head({"a.py": function(*BODY)}).after(copied)
    back = Head({"a.py": function(*BODY), "c.py": function(*BODY)}).after(without, copied)
    assert back.keys == copied.keys


def test_a_head_that_the_clone_has_lost_still_hands_on_its_keys():
    lost = Head({"a.py": function(*BODY)})
    lost.sources.clear()
    assert Head({"b.py": function(*BODY)}).after(lost).keys == lost.keys


def read(history, before, after, *earlier):
    base = history.commit(before)
    head = Snapshot(history.git, history.commit(after, base))
    return head, inheriting_keys(head, examine(history.git, base, head.commit), earlier)


def test_every_rules_findings_keep_their_keys_on_a_base_that_renamed_their_files(history):
    def moved(files):
        return {path.replace(".", "_new."): text for path, text in padded(files).items()}

    first = read(history, SOUND, FAULTY)
    _, found = read(history, moved(SOUND), moved(FAULTY), first)

    assert {(each.rule, each.key) for each in found} == {(each.rule, each.key) for each in first[1]}
    assert all("_new." in each.path for each in found)


def test_a_finding_that_comes_to_cover_more_is_new_unless_its_extent_was_not_stored(history):
    more = "    def test_{0}(self):\n        assert {0}(relu)\n".format
    code = "def f(x):\n    {}prepare(x)\n    {}run(x)\n    return x\n".format
    tests = TEST.format("", "assert x")
    base = {"lib/relu.py": code("", ""), "test/test_relu.py": tests + more("b") + more("c")}
    head, found = read(history, base, {"lib/relu.py": code("# ", ""), "test/test_relu.py": tests + more("c")})
    grown = {"lib/relu.py": code("# ", "# "), "test/test_relu.py": tests}
    keys = {each.key for each in found}
    assert {each.rule for each in found} == {"commented-out-code", "deleted-test"}

    assert [each.key in keys for each in read(history, base, grown, (head, found))[1]] == [False, False]
    stored = [replace(each, extent=0) for each in found]
    assert {each.key for each in read(history, base, grown, (head, stored))[1]} == keys
