"""What holds for every rule: whose code it is, the order, the keys, awkward files, and what comes later."""

import random
from dataclasses import replace

import pytest

from changes.git import Git
from changes.triage.examining import examine, standing
from changes.triage.findings import Finding
from changes.triage.ranking import ranked
from changes.triage.rules import RULES
from tests.repos import Repo

FILLER = "".join(f"# Line {number} of a long preamble.\n" for number in range(30))
API = 'def scale(x{}):\n    """Args:\n        x (int): 一.\n{}    """\n'
TEST = "class TestA(Case):\n{}    def test_a(self):\n        run(x)\n        {}\n"
KERNEL = "#include <hip/hip_runtime.h>\n__global__ void Scale(T* out) {{\n  {}\n}}\n"
# By rule: a path, the sound file, and the faulty one.
FAULTS = {
    "undocumented-parameter": ("lib/a.py", API.format("", ""), API.format(", k=1", "")),
    "breaking-api": ("lib/b.py", "def shift(x, y=1):\n    pass\n", "def shift(x):\n    pass\n"),
    "commented-out-code": ("lib/c.cc", "void F() {\n  mu.lock();\n}\n", "void F() {\n  // mu.lock();\n}\n"),
    "always-on-logging": ("lib/d.cc", *(f'void G() {{\n  VLOG({n}) << "复制";\n}}\n' for n in (3, 0))),
    "debug-output": ("lib/e.py", "def f(x):\n    run(x)\n", "def f(x):\n    print(x)\n    run(x)\n"),
    "loosened-tolerance": ("test/test_f.py", *(TEST.format("", f"check(x, atol={n})") for n in (0.1, 0.5))),
    "skipped-test": ("test/test_g.py", *(TEST.format(mark, "assert x") for mark in ("", "    @skip\n"))),
    "disabled-assertion": ("test/test_h.py", TEST.format("", "assert x"), TEST.format("", "# assert x")),
    "narrow-index": ("lib/i.cu", *(KERNEL.format(f"{kind} n = x.numel();") for kind in ("int64_t", "int"))),
    "warp-size": ("lib/j.cu", *(KERNEL.format(f"int lane = tid % {n};") for n in ("warpSize", 32))),
}
SOUND, FAULTY = ({each[0]: each[side] for each in FAULTS.values()} for side in (1, 2))


def padded(files, ending=".py"):
    return {
        path: (FILLER if path.endswith(ending) else FILLER.replace("#", "//")) + text
        for path, text in files.items()
    }


def test_each_rule_can_be_turned_off(history):
    base = history.commit(SOUND)
    head = history.commit(FAULTY, base)

    assert sorted(each.rule for each in examine(history.git, base, head)) == sorted(FAULTS)
    for rule in FAULTS:
        assert {
            each.rule for each in examine(history.git, base, head, rules={rule: False})
        } == FAULTS.keys() - {rule}
    with pytest.raises(ValueError, match="no such rule: typo"):
        examine(history.git, base, head, rules={"typo": True})


def test_commits_may_be_named_in_any_way(history):
    head = history.commit(FAULTY, history.commit(SOUND))

    assert len(examine(history.git, f"{head}^", head[:12])) == len(FAULTS)


def test_keys_outlast_a_shift_of_lines(history):
    plain, shifted = history.findings(SOUND, FAULTY), history.findings(padded(SOUND), padded(FAULTY))

    assert [(each.key, each.line + 30) for each in plain] == [(each.key, each.line) for each in shifted]


def test_line_endings_and_a_bom_change_nothing(history):
    def typed(files):
        return {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}

    assert history.findings(typed(SOUND), typed(FAULTY)) == history.findings(SOUND, FAULTY)
    assert history.findings(SOUND, typed(FAULTY)) == history.findings(SOUND, FAULTY)
    assert history.findings(FAULTY, typed(FAULTY)) == []


def test_faults_that_are_only_renamed_or_reindented_are_not_the_changes(history):
    moved = {path.replace("/", "/new/"): text.replace("  ", "    ") for path, text in FAULTY.items()}
    exported = {"lib/__init__.py": "__all__ = []\n"}

    assert history.findings(FAULTY | exported, dict.fromkeys(FAULTY) | moved) == []


def test_trunks_faults_are_not_the_changes(history):
    fork = history.commit(SOUND)
    trunk = history.commit(FAULTY, fork)
    own = history.commit({"notes.md": "Mine"}, fork)
    merged = history.commit(FAULTY, own, trunk)
    badly_rebased = history.commit(FAULTY, own)

    for head in (own, merged, badly_rebased):
        assert examine(history.git, trunk, head) == []


@pytest.mark.parametrize(
    "message", ['Revert "Mend"\n\nThis reverts commit {}.', "[Bug] revert the mending (#2)"]
)
def test_a_revert_restores_what_others_wrote(history, message):
    mended = history.commit(SOUND, history.commit(FAULTY))
    extra = {"lib/z.py": "def g():\n    breakpoint()\n"}
    head = history.commit(FAULTY | extra, mended, message=message.format(mended))

    assert [each.path for each in examine(history.git, mended, head)] == ["lib/z.py"]


def test_many_notes_do_not_bury_the_rest():
    notes = [Finding("noisy", "big.cc", line, "", subject=str(line), weight=90) for line in range(50)]
    others = [Finding(rule, f"{rule}.cc", 1, "", weight=40) for rule in "abc"]

    assert set(others) <= set(ranked(notes + others)[:7])
    assert len(ranked([*notes, replace(notes[0], line=99)])) == 50


def test_a_message_keeps_code_inside_one_span(history):
    [found] = history.findings({}, {"lib/a.py": b'def f(x):\n    print("`<b>@x\x1b\xff",\n x)\n'})

    for message in (found.message, found.message_zh):
        assert message.count("`") == 2
        assert message.isprintable()


def test_files_that_cannot_be_read_cost_only_themselves(tmp_path):
    repo = Repo.create(tmp_path / "repo")
    base = repo.commit("Start", SOUND)
    awkward = {
        "lib/blob.py": b"\0breakpoint()",
        "lib/huge.py": "breakpoint()\n" * 200_000,
        b"lib/\xff\n.py": "def (",
    }
    head = repo.commit("Change", FAULTY | awkward)
    git = Git.open(repo.path)
    everything = examine(git, base, head)
    later = repo.commit("Mend", SOUND | {"lib/a.py": "x = 1\n"})
    repo.lose(f"{head}:lib/c.cc")
    repo.lose(f"{later}:lib/a.py")

    assert {each.rule for each in everything} == FAULTS.keys()
    assert {each.rule for each in examine(git, base, head)} == FAULTS.keys() - {"commented-out-code"}
    assert {each.path for each in standing(git, everything, head, later)} == {"lib/a.py", "lib/c.cc"}
    assert standing(git, everything, head, "0" * 40) == everything


@pytest.mark.parametrize("seed", range(25))
def test_any_text_gives_findings_on_lines_that_exist(history, seed):
    rng = random.Random(seed)
    pieces = [
        piece for text in (*SOUND.values(), *FAULTY.values()) for piece in text.splitlines(keepends=True)
    ]
    pieces += [
        *"(){}[]\"'\\;#@\n\t\f",
        '"""',
        "/*",
        "*/",
        "#if 0\n",
        "#else\n",
        "#endif\n",
        "if False:",
        "assert_allclose(",
    ]

    def garbled(files):
        lines = {path: text.splitlines(keepends=True) for path, text in files.items()}
        for each in lines.values():
            for _ in range(rng.randrange(4)):
                each.insert(rng.randrange(len(each) + 1), rng.choice(pieces))
        return {path: "".join(each) for path, each in lines.items()}

    after = garbled(FAULTY)
    base = history.commit(garbled(SOUND))
    head = history.commit(after, base)
    found = examine(history.git, base, head)

    assert found
    assert all(1 <= each.line <= after[each.path].count("\n") + 1 and each.rule in RULES for each in found)
    assert standing(history.git, found, head, history.commit({}, head)) == found


@pytest.mark.parametrize("rule", FAULTS)
def test_a_finding_stands_through_renames_until_it_is_mended(history, rule):
    path = FAULTS[rule][0]
    sound, faulty = padded(SOUND)[path], padded(FAULTY)[path]
    renamed = path.replace("/", "/new/")

    assert history.stands(
        {path: sound}, {path: faulty}, {path: f"\n{faulty}"}, {path: None, renamed: faulty}, {renamed: sound}
    ) == [True, True, False]


def test_documenting_a_parameter_mends_it_wherever_the_function_went(history):
    faulty, mended = API.format(", k=1", ""), API.format(", k=1", "        k(int): 二.\n")

    assert history.stands(
        {"lib/a.py": FILLER + API.format("", "")},
        {"lib/a.py": FILLER + faulty},
        {"lib/a.py": FILLER, "lib/b.py": faulty},
        {"lib/b.py": mended},
    ) == [True, False]


def test_rewording_a_log_line_does_not_mend_it_but_deleting_its_file_does(history):
    path, sound, faulty = FAULTS["always-on-logging"]

    assert history.stands(
        {path: sound}, {path: faulty}, {path: faulty.replace("复制", "copy")}, {path: None}
    ) == [True, False]


def test_a_deleted_test_is_missed_until_it_is_back(history):
    test = {"test/test_relu.py": TEST.format("", "assert x")}

    assert history.stands({"lib/relu.py": "", **test}, dict.fromkeys(test), {}, test) == [True, False]
