"""Code that the parser cannot make sense of, as where macros and `#if` cut through a statement."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from changes.split.interfaces import interface_of
from changes.split.syntax import touched_definitions
from tests.changes.split.edited import pieces_of

SCRAPS = [
    "\n", "#if GPU\n", "#else\n", "#endif\n", "#define\n", "REGISTER(scale,\n", "int,\n", "ops::half) {\n",
    "}\n", "};\n", "int;\n", "void Scale(int x,\n", "float y = 1);\n", "struct {\n", "class Op\n",
    "template <class T>\n", "T& ::\n", "using = int;\n", "def (x):\n", "def scale(x,\n", "class Op:\n",
    "    size: int\n", "    def __init__(self, *):\n", "= 1\n", "@cached\n", "lone\rreturn = 1\n",
    "enum {,\n",
]  # fmt: skip

code = st.lists(st.sampled_from(SCRAPS), max_size=8).map("".join)


@settings(max_examples=300)
@given(st.sampled_from(["op.h", "op.cu", "op.py"]), code, code)
@example("op.h", "", "struct Op {\nint;\n};\n")
@example("op.cu", "int;\n", "float y = 1);\n")
def test_every_definition_has_a_name_that_stands_on_its_line(path, old, new):
    [piece] = pieces_of({path: (old, new)})
    for each in touched_definitions(path, piece.edit.new, piece.hunks):
        assert each.name
        assert each.name.encode() in piece.edit.new[each.line]
    assert "" not in set().union(*interface_of(piece))
