"""A repeated part tells the truth: its rules and its exceptions give the new text."""

import ast
import random
import re

import pytest
from django.template.loader import render_to_string

from changes.split.patterns import describe_pattern, find_patterns
from changes.split.printing import as_text
from changes.split.stack import Kind, Limits, Replacement, Rule
from tests.changes.split.edited import facts_of
from tests.changes.split.stacks import paths, split

ARGUMENTS = ["x", "0.0", "-1", "a.b", "n + 1", "pick(a, b)", "[1, 2]", "'a, b'", "'('", "1e-3", "None"]
SWEEPS = [
    lambda a, b, c: f"fill({b}, {a}, {c})",
    lambda a, b, c: f"fill({a}, {c})",
    lambda a, b, c: f"fill(context, {a}, {b}, {c})",
    lambda a, b, c: f"fill({a}, {b}, cast({c}))",
    lambda a, b, c: f"full({a}, {b}, {c})",
    lambda a, b, c: f"full({c}, {b}, value={a})",
]
SLIPS = [
    lambda line: line.replace("y", "z", 1),
    lambda line: line.replace("'a, b'", "'a,  b'"),
    lambda line: line.replace("0.0", "0.00"),
    lambda line: line.replace("-1", "1"),
    lambda line: line.removeprefix("    "),
    lambda line: f"{line}\n    free(y)",
    lambda line: f"{line} + 1",
    lambda line: "    pass",
]
TOKEN = re.compile(r"""'[^']*'|\$[\d*]|\d[\w.]*(?:-\d)?|\w+|\n *|\S""")


def rewritten(tokens, rules):
    """The rules as the manual gives them, read from their printed form."""
    result, at = [], 0
    while at < len(tokens):
        for old, new in rules:
            if found := matched(old, tokens, at):
                at, holes = found
                result += [
                    t for each in new for t in (rewritten(holes[each], rules) if each in holes else [each])
                ]
                break
        else:
            result.append(tokens[at])
            at += 1
    return result


def matched(wanted, tokens, at):
    holes = {}
    for token in wanted:
        start, depth = at, 0
        if token[0] == "$":
            while at < len(tokens) and (depth or tokens[at] not in (")]" if token == "$*" else ",)]")):
                depth += (tokens[at] in "([") - (tokens[at] in ")]")
                at += 1
            holes[token] = tokens[start:at]
        elif tokens[at : at + 1] == [token]:
            at += 1
        else:
            return None
    return at, holes


def applied(pattern, path, old):
    """Each line of the old text is a statement, and every one that holds a call changes."""
    rules = [[TOKEN.findall(side.replace(", $*", "$*")) for side in (r.old, r.new)] for r in pattern.rules]
    rules.sort(key=lambda rule: -sum(token[0] != "$" for token in rule[0]))
    lines = old.splitlines()
    for number, line in enumerate(lines):
        if " = " in line:
            lines[number] = "    " + " ".join(rewritten(TOKEN.findall(line), rules)).replace("\n ", "\n    ")
    listed = [each for file in pattern.exceptions if file.path == path for each in file.replacements]
    for each in sorted(listed, key=lambda each: (each.line, each.old), reverse=True):
        span = slice(each.line - 1, each.line - 1 + len(each.old.splitlines()))
        assert old.splitlines()[span] == each.old.splitlines()
        lines[span] = each.new.splitlines()
    return "\n".join(lines)


def swept(chance, sweep, slips):
    old, new = [], []
    for number in range(chance.randint(1, 3)):
        arguments = chance.sample(ARGUMENTS, 3)
        line = f"    y = {sweep(*arguments)}"
        if chance.random() < 0.3:  # as a formatter wraps it
            line = line.replace("(", "(\n        ", 1)[:-1] + ",\n    )"
        old += [f"def step{number}():", "    enter()", f"    y = fill({', '.join(arguments)})"]
        new += [*old[-3:-1], chance.choice(SLIPS)(line) if chance.random() < slips else line]
    return "\n".join(old) + "\n", "\n".join(new) + "\n"


@pytest.mark.parametrize("seed", range(36))
def test_the_rules_and_the_exceptions_give_the_new_text(seed):
    chance = random.Random(seed)
    sweeps = [SWEEPS[seed % len(SWEEPS)]] * 5 + [chance.choice(SWEEPS)]
    files = {f"f{n}.py": swept(chance, chance.choice(sweeps), 0.3) for n in range(12)}
    pattern = describe_pattern(facts_of(files))
    assert pattern.rules
    for path, (old, new) in files.items():
        assert ast.dump(ast.parse(applied(pattern, path, old))) == ast.dump(ast.parse(new))


@pytest.mark.parametrize("sweep", SWEEPS)
def test_an_edit_made_alike_everywhere_needs_one_rule_and_no_exception(sweep):
    chance = random.Random(0)
    [following] = find_patterns(facts_of({f"f{n}.py": swept(chance, sweep, 0) for n in range(12)}))
    pattern = describe_pattern(following)
    assert ([rule.files for rule in pattern.rules], pattern.exceptions) == ([12], ())


def described(suffix, old, new, **others):
    files = {f"f{n}{suffix}": (old.replace("N", f"n{n}"), new.replace("N", f"n{n}")) for n in range(6)}
    return describe_pattern(facts_of(files | {f"{name}{suffix}": texts for name, texts in others.items()}))


@pytest.mark.parametrize(
    ("suffix", "old", "new", "rule"),
    [
        (".cc", "N = 0.0;\n", "N = 0.0f;\n", ("0.0", "0.0f")),
        (".cc", "Set(N,\n    g(1, N));\n", "Set(g(1, N), N);\n", ("Set($1, $2)", "Set($2, $1)")),
        (
            ".cu",
            "ops::Run<T>(N, N + 1);\r\n",
            "ops::Run<T>(N);\r\n",
            ("ops::Run<T>($1, $2)", "ops::Run<T>($1)"),
        ),
        (
            ".h",
            '#include "old/N.h"\n#include "m.h"\n',
            '#include "m.h"\n#include "phi/N.h"\n',
            ("old", "phi"),
        ),
        (".py", "import N\n", "import N\nimport os\n", ("", "import os")),
        (".py", "\ufeff# 旧名 N\n", "\ufeff# 新名 N\n", ("旧名", "新名")),
        (".py", "def N(): pass\n", "@traced\ndef N(): pass\n", ("def", "@traced\ndef")),
        (".sh", "run N $1\n", "run N $ALL\n", ("1", "ALL")),
        (".cmake", "add(N dir)\n", "add(N ${root})\n", ("dir", "$${root}")),
    ],
)
def test_a_rule_reads_as_the_code_does(suffix, old, new, rule):
    pattern = described(suffix, old, new)
    assert (pattern.rules, pattern.exceptions) == ((Rule(*rule, 6),), ())


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        (".cc", "old(-1);", "now((uint8_t) -1);"),
        (".cc", "old(a); old(b);", "now(a); old(b);"),
        (".cc", 'old("a b");', 'now("a  b");'),
        (".cc", "old(a,  // first\n    b);", "now(a,  // first b);"),
        (".cc", "old(- -a);", "now(--a);"),
        (".cc", 'old(R"(a\nb)");', 'now(R"(a\n\nb)");'),
        (".py", "old((a,))", "now((a))"),
        (".py", "  old(a)", "now(a)"),
        (".py", "old('''a\n b''')", "now('''a\nb''')"),
        (".sh", "old /a /b", "now /a/b"),
        (".yaml", "  - old", "- now"),
    ],
)
def test_what_only_resembles_the_rule_is_an_exception(suffix, old, new):
    pattern = described(suffix, "old(N);\n", "now(N);\n", odd=(f"\n{old}\n", f"\n{new}\n"))
    assert [each.replacements for each in pattern.exceptions] == [(Replacement(old, new, 2),)]


def test_one_odd_row_of_a_long_table_is_the_only_exception():
    old = "rows = [\n" + "".join(f"  old({n}),\n" for n in range(40)) + "]\n"
    pattern = described(
        ".py", "old(N)\n", "now(N)\n", table=(old, old.replace("old", "now").replace("(7", "(70"))
    )
    assert [each.replacements for each in pattern.exceptions] == [
        (Replacement("  old(7),", "  now(70),", 9),)
    ]


def test_any_text_at_all_is_either_explained_or_listed():
    bits = [
        "old",
        "now",
        "(",
        ")",
        ",",
        '"',
        "'''",
        "/*",
        "*/",
        "#",
        "//",
        "\\",
        "\n",
        "\n",
        "\r",
        " ",
        "\0",
        "算",
    ]
    chance = random.Random(0)
    for suffix in [".cc", ".py", ".txt"] * 40:
        old, new = ("".join(chance.choices(bits, k=chance.randint(0, 14))) for _ in range(2))
        pattern = described(suffix, "old(N);\n", "now(N);\n", odd=(old, new))
        layout = re.compile(r"[\s,]")
        assert pattern.exceptions or layout.sub("", old).replace("old", "now") == layout.sub("", new).replace(
            "old", "now"
        )


def test_the_definition_comes_first(repo):
    def sources(order, slip):
        calls = {
            f"use{n:02}.py": "from z import scale\n" + f"scale({order.format(n, 'x')})\n" * 3
            for n in range(23)
        }
        definition = {"z.py": f"def scale({order.format('by: int', 'value')}):\n    return by * value\n"}
        return calls | definition | {"a.py": f"print('<b>scale({slip})')\n"}

    repo.commit("Start", sources("{0}, {1}", "by"))
    repo.commit("Swap", sources("{1}, {0}", "value"))
    stack = split(repo, limits=Limits(files=30))
    [part] = stack.parts
    assert (part.kind, part.title) == (Kind.REPEATED, "Replace scale($1, $2) with scale($2, $1) in 24 files")
    for shown in (as_text(stack), render_to_string("splits/pattern.html", {"pattern": part.pattern})):
        assert shown.index("def scale(value, by: int):") < shown.rindex("scale($2, $1)") < shown.index("a.py")
    assert "&lt;b&gt;scale(value)" in shown
    assert "z.py" in paths(split(repo, limits=Limits(files=14)).parts[0])


def test_a_pattern_stored_by_the_release_is_still_shown():
    exception = {"path": "a.cc", "lines": 2, "replacements": [{"old": "", "new": "lock"}]}
    stored = {"rules": [{"old": "platform", "new": "phi", "files": 60}], "exceptions": [exception]}
    page = render_to_string("splits/pattern.html", {"pattern": stored})
    assert all(each in page for each in ("− platform", "+ phi", "a.cc", "+ lock"))
