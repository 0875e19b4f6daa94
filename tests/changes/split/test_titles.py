import pytest

from changes.split.wording import title
from tests.changes.split.edited import pieces_of
from tests.changes.split.stacks import function


def device(name, size):
    return f"class {name}:\n  def __init__(self):\n    self.size = {size}\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {f"runtime/ops_{name}.py": (device(name, 1), device(name, 2)) for name in ("AMD", "NV")},
            "runtime: change AMD.__init__ and NV.__init__",
        ),
        (
            {"pool.cc": ("void Pool::Free() {\n  a();\n}\n", "void Pool::Free() {\n  b();\n}\n")},
            "pool.cc: change Pool::Free",
        ),
        ({"new.py": (None, function("f3") + function("f4"))}, "new.py: add f3 and f4"),
        ({"a.py": (function("f3") + function("kept"), function("kept"))}, "a.py: remove f3"),
        (
            {
                "a.py": (
                    "def peak(x):\n  return max(x)\n\npeak(1)\n",
                    "def top(x):\n  return max(x)\n\ntop(1)\n",
                )
            },
            "a.py: rename peak to top",
        ),
        ({"a.py": ("def ab(x):\n  return 1\n", "def cd(y):\n  yield 2\n")}, "a.py: add cd; remove ab"),
        (
            {"nn/a.py": (function("shift") + "x = 1\n", "x = 1\n"), "nn/b.py": ("", function("shift"))},
            "nn: move shift to b.py",
        ),
        (
            {
                "ring.h": (None, "class Ring {\n  void Push();\n};\n"),
                "ring.cc": (None, "void Ring::Push() {}\n"),
            },
            "ring: add Ring",
        ),
        ({"nn/__init__.py": ("", function("relu"))}, "nn/__init__.py: add relu"),
        ({"ops.yaml": ("- op: abs\n", "- op: abs\n- op: lu_solve\n")}, "ops.yaml: add lu_solve"),
        ({"a.h": ("", "API std::vector<int> Corners(int box);\n")}, "a.h: add Corners"),
        ({"demo.cc": (None, "int main() {\n  return 0;\n}\n")}, "Add demo.cc"),
        (
            {"t.cc": ("TEST(Ring, Wraps) {\n  a();\n}\n", "TEST(Ring, Wraps) {\n  b();\n}\n")},
            "t.cc: change TEST(Ring)",
        ),
    ],
)
def test_a_title_names_the_deed_and_its_owner(files, expected):
    assert title(pieces_of(files)) == expected
