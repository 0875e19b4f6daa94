"""Undocumented parameters and breaking changes."""

import pytest

PATH = "pkg/ops/math.py"
PACKAGE = {
    "pkg/__init__.py": "from .ops.math import Net, scale\n__all__ = ['Net', 'scale']\n",
    "pkg/ops/__init__.py": "",
}
GOOGLE = "Args:\n        x (Tensor): Of shape [k].\n        y (int): Two.\n    {}"
GOOGLE += "\n    Returns:\n        k (Tensor): It."


PROPERTY = "class Net:\n    @property\n    def size(self): ...\n"


def function(parameters, docstring="Scales.", name="scale"):
    return f'def {name}({parameters}):\n    """{docstring}\n    """\n    return x\n'


def edited(history, old, new, path=PATH):
    return [rule for rule, _ in history.edited(path, old, new, beside=PACKAGE)]


@pytest.mark.parametrize(
    ("docstring", "entry"),
    [
        (GOOGLE, "    k (int, optional): Three."),
        (GOOGLE, "    k(int): 三."),
        (GOOGLE, "Keyword Args:\n        j, k: Three."),
        ("Parameters\n    ----------\n    x : Tensor\n    y : int\n    {}", "k : int"),
        ("Scales.\n\n    :param x: One.\n    :param y: Two.\n    {}", ":param int k: Three."),
        ("参数：\n        x（Tensor）：一。\n        y：二。\n    {}", "    k：三。"),
    ],
)
def test_a_new_parameter_needs_an_entry(history, docstring, entry):
    old = function("x, y", docstring.format(""))

    assert edited(history, old, function("x, y, k=1", docstring.format(""))) == ["undocumented-parameter"]
    assert edited(history, old, function("x, y, k=1", docstring.format(entry))) == []


def test_a_word_that_starts_a_wrapped_line_is_no_entry(history):
    docstring = "Args:\n        x (Tensor): Scaled by\n            k times."

    assert edited(history, function("x", docstring), function("x, k=1", docstring)) == [
        "undocumented-parameter"
    ]


def test_a_class_describes_its_constructor(history):
    old = f'class Net:\n    """{GOOGLE}"""\n\n    def __init__(\n        self, x, y,\n    ):\n        pass\n'

    assert history.edited(PATH, old, old.replace("y,\n", "y,\n        k=1,\n"), beside=PACKAGE) == [
        ("undocumented-parameter", 11)
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (function("x"), function("x, k=1")),
        (function("x, y, k", GOOGLE), function("x: Tensor, y: int, k: int", GOOGLE)),
        (function("x, y", GOOGLE), function("x, y, *args, _k=1, **kwargs", GOOGLE)),
        (function("x, y", GOOGLE, "helper"), function("x, y, k", GOOGLE, "helper")),
        (function("x, y", GOOGLE, "_scale"), function("y, k", GOOGLE, "_scale")),
        (function("x, y=1"), function("x, y=2, *, k=3")),
        (function("x, y"), function("x, y=1")),
        (function("x, name=None"), function("x, k=1, name=None")),
        (function("x, y=1"), function("x, *args, **kwargs")),
        (function("x, axis"), '@alias(axis="dim")\n' + function("x, dim")),
        (function("x"), "from .impl import scale\n"),
        (function("x"), function("x", name="rescale") + "scale = rescale\n"),
        ("@deprecated()\n" + function("x"), ""),
        (function("x"), function("x, (")),
        (PROPERTY, PROPERTY + "    @size.setter\n    def size(self, value): ...\n"),
    ],
)
def test_edits_that_harm_no_caller(history, old, new):
    assert edited(history, old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("x, y=1", "x", "no longer takes `y`"),
        ("x, axis=1", "x, dim=1", "no longer takes `axis`"),
        ("x", "x, k", "now requires `k`"),
        ("x", "x, *, k", "now requires `k`"),
        ("x, y=1", "x, y", "now requires `y`"),
        ("x, y=1", "x, k=2, y=1", "`y` at the same position"),
        ("x, y", "y, x", "`x` at the same position"),
        ("x, y=1", "x, *, y=1", "`y` at the same position"),
        ("x, y", "x, /, y", "no longer takes `x`"),
    ],
)
def test_signatures_that_break_callers(history, old, new, said):
    [found] = history.findings({**PACKAGE, PATH: function(old)}, {PATH: function(new)})

    assert (found.rule, found.line) == ("breaking-api", 1)
    assert said in found.message


def test_removals_break_callers(history):
    net = 'class Net:\n    def run(self):\n        """Runs."""\n\n    def _step(self):\n        pass\n'
    before = {**PACKAGE, PATH: function("x") + net}
    unexported = {"pkg/__init__.py": "from .ops.math import Net\n__all__ = ['Net']\n"}

    for after, said in [
        ({PATH: net}, "`scale` is removed"),
        ({PATH: net, **unexported}, "`scale` is removed"),
        (unexported, "`scale` is no longer exported here"),
        ({PATH: function("x") + "class Net:\n    pass\n"}, "`Net.run` is removed"),
    ]:
        assert [each.message.partition(". ")[0] for each in history.findings(before, after)] == [said]


@pytest.mark.parametrize(
    "new",
    [
        "@dataclass\nclass Net:\n    x: int\n{run}",
        "class _Net:\n    def __init__(self, x): ...\n{run}def Net(x):\n    return _Net(x)\n",
    ],
)
def test_a_class_that_is_constructed_in_another_way_stays(history, new):
    run = "    def run(self): ...\n"

    assert edited(history, f"class Net:\n    def __init__(self, x): ...\n{run}", new.format(run=run)) == []


def test_a_script_outside_any_package_is_no_api(history):
    assert history.edited("csrc/kernels/conv/emit.py", function("x, y"), function("x")) == []


def test_a_function_that_moves_is_compared_with_itself(history):
    before = {**PACKAGE, PATH: function("x, y, k", GOOGLE) + "\n".join(f"A{n} = {n}" for n in range(40))}
    after = {
        "pkg/__init__.py": PACKAGE["pkg/__init__.py"].replace("math", "linear"),
        PATH: before[PATH].partition("return x\n")[2],
    }

    assert history.findings(before, after | {"pkg/ops/linear.py": function("x, y, k", GOOGLE)}) == []
    [found] = history.findings(before, after | {"pkg/ops/linear.py": function("x, k", GOOGLE)})
    assert (found.rule, found.path) == ("breaking-api", "pkg/ops/linear.py")


def test_a_method_that_moves_to_a_base_class_stays(history):
    method = '    def run(self):\n        """Runs."""\n'
    after = {PATH: "class Net(Mixin):\n    pass\n", "pkg/mixin.py": f"class Mixin:\n{method}"}

    assert history.findings({**PACKAGE, PATH: f"class Net:\n{method}"}, after) == []


@pytest.mark.parametrize(
    ("path", "beside"),
    [
        ("ops.py", {}),
        ("src/pkg/ops.py", {"src/__init__.py": "", "src/pkg/__init__.py": "from .ops import scale\n"}),
        ("pkg/ops.py", {"pkg/__init__.py": ""}),
        ("pkg/_ops.py", {"pkg/__init__.py": "from pkg._ops import *\n"}),
        ("torch/nn/functional.py",
         {"torch/__init__.py": "from . import nn\n", "torch/nn/__init__.py": "from . import functional\n"}),
    ],
)  # fmt: skip
def test_other_layouts(history, path, beside):
    found = history.edited(path, function("x, y", GOOGLE), function("x, y, k", GOOGLE), beside=beside)

    assert found == [("undocumented-parameter", 1), ("breaking-api", 1)]
