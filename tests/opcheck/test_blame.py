import pytest

from tests.opcheck.toy import FIRST, create_toy, run_toy

DECORATED = """
    def traced(function):
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs)
        return wrapper

    @traced
    def total(x, axis, keepdim, newly_required):
        pass
"""


def status_of(tmp_path, code="", adapter=""):
    return run_toy(create_toy(tmp_path, code, adapter), ids=(FIRST,)).cases[0].status


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("def before(x): raise ValueError", "error"),
        ("def before(x): x.nonsense", "error"),
        ("def before(x): os.nonsense", "error"),
        ("def before(x): import absent", "error"),
        ("def before(): pass", "error"),
        ("def total(x, axis, keepdim): pass", "wrong"),
        ("def before(x): raise NotImplementedError", "unsupported"),
        ("del total", "unsupported"),
        ("del total\ndef __getattr__(name): raise AttributeError(name)", "unsupported"),
        ("def total(x, dim, keep): return x.sum(dim)", "pass"),
        ("def total(x, *, axis, keepdim): pass", "skipped"),
        (DECORATED, "skipped"),
    ],
)
def test_a_change_to_the_framework(tmp_path, code, status):
    assert status_of(tmp_path, code) == status


@pytest.mark.parametrize(
    "adapter",
    [
        "def op_sum(x, axis, keepdim): return misspelt",
        "def op_sum(x, axis, keepdim): return x.reshape(7)",
        "def op_sum(x, axis, keepdim): raise RuntimeError",
        "def op_sum(x): pass",
        "def op_sum(x, axis, keepdim): import absent",
        "def to_numpy(tensor): return 'text'",
        "def in_mode(op): return toy.wrap(op)\ndef op_sum(x, axis, keepdim): return [][0]",
    ],
)
def test_a_fault_in_the_adapter_is_skipped(tmp_path, adapter):
    assert status_of(tmp_path, "def wrap(op): return lambda x: op(x=x)", adapter) == "skipped"


def test_the_adapter_knows_the_frameworks_words_for_no_kernel(tmp_path):
    adapter = "def is_unsupported(error): return 'no kernel' in str(error)"
    assert status_of(tmp_path, "def before(x): raise OSError('no kernel')", adapter) == "unsupported"
    assert status_of(tmp_path, "def before(x): raise OSError('on fire')", adapter) == "error"


@pytest.mark.parametrize(
    ("expression", "status"),
    [
        ("np.matmul(x, x)", "error"),
        ("getattr(np, 'matmul')(x, x)", "error"),
        ("{'key': np.matmul}['key'](x, x)", "error"),
        ("x @ x", "error"),
        ("x[99]", "error"),
        ("(x.copy()\n        .reshape(7))", "error"),
        ("x.shape[9]", "skipped"),
        ("np.zeros(int('text'))", "skipped"),
        ("x.reshape(nonsense=1)", "skipped"),
        ("x.withdrawn()", "unsupported"),
    ],
)
def test_native_code_leaves_no_frame_and_is_still_told_apart(tmp_path, expression, status):
    adapter = (
        f"import numpy as np\nFRAMEWORK = 'numpy'\ndef op_sum(x, axis, keepdim):\n    return {expression}"
    )
    assert status_of(tmp_path, adapter=adapter) == status
