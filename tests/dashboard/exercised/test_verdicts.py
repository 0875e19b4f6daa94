import re
from html import unescape

import pytest
from django.utils.html import strip_tags

from dashboard.exercised.storing import exercised
from tests.dashboard.exercised.tracing import OPS, traced
from tests.dashboard.world import SUM, change_at

KERNEL = """
#include "paddle/phi/kernels/impl/{op}_kernel_impl.h"
template <typename T> void {name}Kernel(const DenseTensor& x, DenseTensor* out) {{ {body}; }}
PD_REGISTER_KERNEL({op}, {backend}, ALL_LAYOUT, phi::{name}Kernel, {dtypes}) {{}}
"""


@pytest.fixture
def world(world):
    world.runner.says = {"traces": True}
    world.runner.hello()
    world.merge(traced(), files={"fw/ops.py": OPS})
    world.runner.work()
    return world


def judged(world, script, files):
    sha = world.merge(script, files=files)
    world.runner.work()
    return change_at(sha)


def page_of(client, change):
    html = client.get(change.get_absolute_url()).text
    return html, " ".join(unescape(strip_tags(html)).split())


def test_the_page_leads_with_how_many_cases_ran_the_changed_code(world, client):
    edited = OPS.replace("y = x", "y = '<b>'").replace("y = 1", "y = 2")
    change = judged(world, traced(passing=[2]), {"fw/ops.py": edited})
    html, text = page_of(client, change)

    assert change.state == "unchanged"
    assert "No regression: 3 cases ran the changed code 1 of 2 changed lines ran." in text
    assert re.findall(r'data-mark="(\w+)"><td></td><td>(\d)', html) == [("reached", "2"), ("unreached", "4")]
    assert "<b>" not in html
    assert client.get(f"/api/v1/changes/{change.pk}").json()["exercised"] == "some"


def test_a_change_that_no_case_reaches_is_no_plain_green_anywhere(world, client):
    change = judged(world, traced(passing=[2]), {"fw/ops.py": OPS.replace("return x", "return -x")})

    assert (change.verdict, exercised(change).share) == ("unchanged", "none")
    html, text = page_of(client, change)
    assert "Nothing broke in what ran, but no case reached fused_moe" in text
    assert 'data-state="unchanged"' not in html
    for page in ("", "grid/"):
        assert 'data-state="unreached"' in client.get(f"/r/{world.repository.name}/{page}").text


def test_a_regression_points_at_the_lines_that_only_failing_cases_reach(world, client):
    edited = OPS.replace("y = x", "y = +x").replace("y = 1", "y = 2")
    change = judged(world, traced({SUM: "wrong"}, passing=[2], failing=[4]), {"fw/ops.py": edited})

    assert "Only failing cases reach fw/ops.py:4." in page_of(client, change)[1]
    assert [job.watch for job in world.runner.jobs if job.selection.repeats > 1] == [None, None]


def test_a_change_with_an_effect_is_never_said_to_be_unreached(world):
    change = judged(world, traced({SUM: "wrong"}), {"fw/ops.py": f"{OPS}register(total)\n"})
    assert (exercised(change).share, change.unreached) == ("unknown", False)


def test_a_revert_is_traced_though_its_tree_has_been_run(world):
    judged(world, traced({SUM: "wrong"}, failing=[4]), {"fw/ops.py": OPS.replace("y = 1", "y = 2")})
    world.runner.script = dict.fromkeys(world.runner.script, traced(passing=[4])) | {
        world.repo.git("rev-parse", "HEAD"): traced({SUM: "wrong"})
    }
    revert = judged(world, traced(passing=[4]), {"fw/ops.py": OPS})
    assert (revert.verdict, exercised(revert).share) == ("fixed", "all")


def test_without_a_trace_the_page_says_that_it_does_not_know(world, client):
    change = judged(world, {}, {"fw/ops.py": OPS.replace("y = 1", "y = 2")})
    assert "is not known: no run at its head was traced" in page_of(client, change)[1]


def test_each_file_has_its_diff_and_no_other_path_does(world, client):
    change = judged(world, traced(), {"说明 *.md": "一\n" * 300})
    address = f"/r/{world.repository.name}/diffs/{change.pk}/"

    assert "It changes no code of the framework." in page_of(client, change)[1]
    pages = [client.get(address, {"path": "说明 *.md", "page": page}).text for page in (1, 2)]
    assert sum(page.count('data-row="added"') for page in pages) == 300
    assert client.get(address, {"path": "fw/ops.py"}).status_code == 404


def kernel(op, backend="CPU", body="old", dtypes="float"):
    name, ending = op.title().replace("_", ""), "cc" if backend == "CPU" else "cu"
    text = KERNEL.format(op=op, name=name, body=body, backend=backend, dtypes=dtypes)
    return {f"paddle/phi/kernels/{backend.lower()}/{op}_kernel.{ending}": text}


def test_compiled_code_is_held_against_the_kernels_that_were_dispatched(world, client):
    script = traced(kernels=["reduce_sum float32", "mean float32"])
    judged(world, script, kernel("sum") | kernel("sum_grad") | kernel("mean") | kernel("fused_moe", "GPU"))

    def after(files, script=script):
        outcome = exercised(change := judged(world, script, files))
        return (
            outcome.share,
            outcome.cases,
            re.findall("no case reached (.*?) This", page_of(client, change)[1]),
        )

    assert after(kernel("sum", body="new")) == ("all", 2, [])
    assert after(kernel("sum_grad", body="new")) == ("none", 0, ["sum_grad on cpu"])
    assert after(kernel("mean", dtypes="float, double")) == ("none", 0, ["mean in float64 on cpu"])
    both = kernel("fused_moe", "GPU", "new") | kernel("sum", body="newer")
    assert after(both) == ("some", 2, ["fused_moe on cuda/rocm"])
    assert after(kernel("sum", body="newest"), traced()) == ("unknown", 0, [])
