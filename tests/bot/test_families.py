"""A comment that stays short with hundreds of ops."""

import pytest

from tests.dashboard.world import done, report_of

OWN = [f"own_{number}" for number in range(60)]
BROKEN = ["sum", "mean", "exp", *OWN[:20]]


@pytest.mark.parametrize(
    ("language", "reductions", "checked"),
    [
        ("en", "Reductions and scans", "Ops checked: Norms 0/1 · "),
        ("zh", "归约与扫描", "已检查的算子： 归一化 0/1 · "),
    ],
)
def test_many_ops_are_told_by_family(scene, repo, language, reductions, checked):
    ids = {op: f"{op}/forward/float32/basic" for op in ("sum", "mean", "exp", "layer_norm", *OWN)}
    before = {ids["layer_norm"]: "unsupported"} | {ids[op]: "error" for op in OWN[30:]}

    def script(statuses):
        return lambda job: done(report_of(statuses, job.selection.ids or ids.values(), job.selection.repeats))

    scene.link.update(language=language)
    scene.runner.script[repo.head] = script(before)
    pull = scene.open(script(before | {ids[op]: "wrong" for op in BROKEN}))
    scene.settle()

    lines = scene.comment(pull).splitlines()
    assert f"- {reductions} (2): `sum`, `mean`" in lines
    assert any(line.startswith(checked) for line in lines)
    assert any("(30): `own_30`, `own_31`, `own_32`, …" in line for line in lines)
    assert len(lines) < 25
    [run] = scene.forge.check_runs.values()
    titles = [each["title"] for each in run["annotations"]]
    assert titles == ["Elementwise (1)", "Reductions and scans (2)", "Your own ops (20)"]
