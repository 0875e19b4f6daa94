"""Pages that stay readable with hundreds of ops."""

import random
import re

import pytest

from dashboard.insights.grid_columns import MOST_WITH_NEWS, columns_of, folded_cell
from dashboard.insights.queries.grid import NEWS, Cell, GridRow
from opcheck.grouping import FEW_OPS
from opcheck.ops import OPS
from tests.dashboard.world import change_at, done, report_of

OWN = [f"own_{number}" for number in range(2 * FEW_OPS)]
STATES = [*NEWS, "failing", "imprecise", "pass", "unchecked"]


def id_of(op):
    return f"{op}/forward/float32/basic"


@pytest.mark.parametrize("seed", range(8))
def test_each_op_is_in_one_column_or_named_as_not_checked(seed):
    draw = random.Random(seed)
    ops = sorted(draw.sample([*(op.name for op in OPS), *OWN], draw.choice([3, 50, 100])))
    rare = [0] * (len(STATES) - 2)
    weights = {op: draw.choice([[*rare, 0, 1], [*rare, 9, 1], [1] * len(STATES)]) for op in ops}
    rows = [
        GridRow(None, "", False, [Cell(draw.choices(STATES, weights[op])[0]) for op in ops]) for _ in "abc"
    ]
    columns = columns_of(ops, rows)

    places = [at for family in columns.families for at in family.folded + family.apart]
    unchecked = [op for own in columns.unchecked.values() for op in own]
    assert sorted([*map(ops.__getitem__, places), *unchecked]) == ops
    assert all(row.cells[ops.index(op)].state == "unchecked" for row in rows for op in unchecked)
    assert len(columns) <= max(FEW_OPS + 8, 8 * (1 + MOST_WITH_NEWS))
    for row in rows:
        for cells in filter(None, ([row.cells[at] for at in each.folded] for each in columns.families)):
            states, shown = {cell.state for cell in cells}, folded_cell(cells).state
            assert (shown == "regressed") == ("regressed" in states)
            assert (shown == "pass") == (states == {"pass"})


def test_the_latest_to_break_keep_their_columns_when_all_once_broke():
    def row(broken):
        return GridRow(None, "", False, [Cell("regressed" if op in broken else "pass") for op in OWN])

    [family] = columns_of(OWN, [row(OWN[-1:]), row(OWN)]).families
    assert family.apart[-1] == len(OWN) - 1


def test_what_broke_is_in_view_and_the_rest_folds(client, world):
    ids = list(map(id_of, ["sum", "mean", "exp", "layer_norm", *OWN]))
    lacking = dict.fromkeys(map(id_of, ["layer_norm", "own_1"]), "unsupported")

    def script(statuses):
        return lambda job: done(report_of(statuses, job.selection.ids or ids, job.selection.repeats))

    world.runner.script[world.repo.head] = script(lacking)
    sha = world.merge(script(lacking | {id_of("sum"): "wrong"}))
    world.runner.work()

    grid = client.get("/r/project/grid/").text
    assert re.findall(r'charts/\?op=(\w+)"', grid) == ["sum"]
    assert 'title="sum: 1 broke here"' in grid
    assert 'title="Your own ops: all pass"' in grid
    assert "2 of 84 ops" in grid
    unfolded = client.get("/r/project/grid/", {"family": "Your own ops"}).text
    assert set(re.findall(r'charts/\?op=(\w+)"', unfolded)) == {"sum", *OWN} - {"own_1"}

    assert re.findall(r"(\w+)</code></a> <strong[^>]*>1 got worse", client.get("/r/project/ops/").text) == [
        "sum"
    ]
    for address in ("/r/project/ops/", change_at(sha).checks.get().head.run.get_absolute_url()):
        page = client.get(address).text
        assert re.findall(r'class="family" id="[^"]*ops-([\w-]+)" open', page) == ["reductions-and-scans"]
        [norms] = re.findall(r'"name">Norms(.*)</summary>', page)
        assert re.findall(r'data-state="(\w+)">(.*?)<', norms) == [("unchecked", "1 not checked")]
