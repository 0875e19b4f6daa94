"""From a clone to the comment, in this process."""

import pytest

from dashboard.models import Attempt
from opcheck.core.errors import BadInput
from opcheck.recorded.calls import Call
from opwatch.checking import rows
from opwatch.checking.judging import judge
from opwatch.checking.options import parser
from opwatch.checking.request import Request
from opwatch.checking.scope import Scope, Why, scope_of_change
from opwatch.checking.snapshot import Store
from tests import toy
from tests.dashboard.conftest import _server  # noqa: F401
from tests.dashboard.recorded import test_real_runner as recorded

TENSOR = """import numpy as np


def _wide(x):
    return x


class Tensor:
    def sum(self, axis):
        return np.sum(_wide(self), axis)

    def exp(self):
        return np.exp(self)

    def wiggle(self):
        return np.sin(self)
"""


@pytest.fixture
def ask(repo, tmp_path):
    def ask(*arguments, settings=toy.SETTINGS, adapter=toy.ADAPTER):
        (repo.path / "adapter.py").write_text(adapter)
        (repo.path / "opwatch.toml").write_text(settings)
        typed = [f"--repo={repo.path}", f"--config={repo.path / 'opwatch.toml'}", *arguments]
        request = Request.of(parser().parse_args(typed))
        store = Store.borrowing(request.clone, tmp_path / "store.git")
        return request.settled_in(store), store.git

    return ask


def test_an_edit_runs_its_ops_only_where_it_keeps_to_their_definitions(repo, ask):
    repo.commit("Start", {"lib/tensor.py": TENSOR, "lib/flags.cfg": "0", "README.md": ""})

    def scope(path, old, new, recording=None, settings='adapter = "adapter.py"'):
        repo.git("reset", "--hard")
        (repo.path / path).write_text((repo.path / path).read_text().replace(old, new))
        request, git = ask(settings=settings)
        change = rows.change_for(rows.repository_for(request, git), request)
        return scope_of_change(change, ["cpu"], request.own_files, recording)

    class Recording:
        calls = (Call("lib.Tensor.wiggle"),)

    shared = Scope(Why.SHARED, shared_files=("lib/tensor.py",))
    assert scope("lib/tensor.py", "np.exp(self)", "np.exp(\n\n  self)") == Scope(Why.TOUCHED, ("exp",))
    assert scope("lib/tensor.py", "return np.exp", "return -np.exp", settings=toy.SETTINGS) == shared
    assert scope("lib/tensor.py", "return x", "return -x") == shared
    assert scope("lib/tensor.py", "np", "xp") == shared
    assert scope("lib/tensor.py", "sin", "cos") == shared
    assert scope("lib/tensor.py", "sin", "cos", Recording) == Scope(Why.TOUCHED, ("lib.Tensor.wiggle",))
    assert scope("lib/flags.cfg", "0", "1") == Scope(Why.SHARED, shared_files=("lib/flags.cfg",))
    assert scope("README.md", "", "News") == Scope(Why.NO_SOURCE)


def test_a_regression_is_confirmed_and_the_baseline_is_kept(repo, ask):
    base = repo.commit("Start", {"toy.py": toy.source()})
    (repo.path / "toy.py").write_text(toy.source(toy.WRONG))
    settings = f"{toy.SETTINGS}[variants.npu]\n"

    outcome = judge(*ask("-k", toy.CASE, settings=settings))

    assert (outcome.judged.regressed, outcome.judged.fails(or_no_answer=False)) == ([toy.CASE], True)
    assert outcome.judged.variants == {"cpu": "regression", "npu": "not_run"}
    assert outcome.comment.startswith("**Opwatch: Regression**")
    assert "**Not run here:** `npu`" in outcome.comment
    assert "](" not in outcome.comment
    assert Attempt.objects.filter(run__confirming=True, run__repeats=6).count() == 2

    (repo.path / "toy.py").write_text(toy.source("result = result + 0"))
    outcome = judge(*ask("-k", toy.CASE, settings=settings))
    assert (outcome.state, outcome.judged.exercised) == ("unchanged", "all")
    assert Attempt.objects.filter(run__confirming=False, run__commit__sha=base).count() == 1


def test_a_change_of_no_source_runs_nothing_and_says_so(repo, ask):
    repo.commit("Start", {"toy.py": toy.source()})
    (repo.path / "NEWS.md").write_text("News")

    outcome = judge(*ask())

    assert (outcome.judged.verdict, Attempt.objects.count()) == ("not_run", 0)
    assert "No op was run" in outcome.comment
    assert "began to watch" not in outcome.comment


@pytest.mark.parametrize(
    ("arguments", "toml", "cause"),
    [
        ((), "", "has no adapter.*opwatch init"),
        (("--op", "summ"), toy.SETTINGS, "summ"),
        (("--variant", "cuda"), toy.SETTINGS, "no variant 'cuda'"),
        ((), f'{toy.SETTINGS}backend = "npu"', "no device for cpu"),
    ],
)
def test_what_cannot_be_run_is_refused(repo, ask, arguments, toml, cause):
    repo.commit("Start")
    (repo.path / "toy.py").touch()
    with pytest.raises(BadInput, match=cause):
        judge(*ask(*arguments, settings=toml))


@pytest.mark.thorough
def test_a_function_that_only_a_recorded_call_checks_is_run_alone(repo, ask, settings):
    repo.commit("Start", recorded.library(double="x + x", negate="-x"))
    crash = "os._exit(3) if x.dtype == 'float32' and x.shape == (0,) else -x"
    (repo.path / "toy.py").write_text(recorded.library(double="x + x", negate=crash)["toy.py"])

    outcome = judge(*ask(settings=f"{toy.SETTINGS}record = true", adapter=recorded.ADAPTER))

    assert (outcome.judged.verdict, outcome.scope.ops) == ("regression", ("toy.negate",))
    assert "toy.negate" in (settings.OPWATCH_HOME / "calls.jsonl").read_text()
    assert f"`calls.jsonl` is `{settings.OPWATCH_HOME}" in outcome.comment


@pytest.mark.thorough
def test_an_op_of_the_op_file_is_touched_and_gets_the_full_tier(repo, ask, monkeypatch):
    monkeypatch.setattr("opwatch.checking.judging.FAST_SECONDS", 1e9)
    source = "import numpy as np\n\ndef flip_sign(x):\n    return np.negative(x)\n"
    ops = "from opcheck.ops.declare import Close, Input, Op\n"
    ops += "OPS = [Op('flip_sign', inputs=(Input('x'),), forward=lambda x: {'out': Close(-x, abs(x))})]"
    repo.commit("Start", {"toy.py": source, "ops.py": ops})
    (repo.path / "toy.py").write_text(source.replace("np.negative(x)", "np.asarray(-x)"))
    adapter = f"{toy.ADAPTER}\ndef op_flip_sign(x):\n    return toy.flip_sign(x)\n"

    toml = 'adapter = "adapter.py"\nops_file = "ops.py"'
    outcome = judge(*ask("--language=zh", settings=toml, adapter=adapter))

    assert (outcome.judged.verdict, outcome.scope.ops) == ("unchanged", ("flip_sign",))
    assert "层级：quick、full。" in outcome.comment


@pytest.mark.thorough
def test_all_ops_run_where_the_adapter_lacks_the_touched_one(repo, ask):
    mean = "\ndef mean(x, axis):\n    return np.mean(x, axis)\n"
    repo.commit("Start", {"toy.py": toy.source() + mean})
    (repo.path / "toy.py").write_text(toy.source() + mean.replace("np.mean", "-np.mean"))
    outcome = judge(*ask())
    assert (outcome.judged.verdict, outcome.scope.why) == ("unchanged", Why.UNCHECKED)
    assert "Touched, and not checked: `mean`" in outcome.comment


@pytest.mark.thorough
def test_a_base_that_does_not_import_shares_the_blame(repo, ask):
    repo.commit("Start", {"toy.py": toy.source()})
    broken = repo.commit("Break", {"toy.py": "import"})
    (repo.path / "toy.py").write_text(toy.source(toy.WRONG))
    judged = judge(*ask("-k", toy.CASE)).judged
    assert (judged.regressed, judged.blame_shared_with) == ([toy.CASE], [broken])
