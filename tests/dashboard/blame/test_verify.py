"""What `opwatch verify` says beyond the verdict."""

from tests.dashboard.blame.seen import verify
from tests.dashboard.world import SUM, change_at

NO_IMPORT = "Traceback (most recent call last):\nImportError: libtoy.so"


def test_where_nothing_imports_it_gives_the_error_and_a_link_and_can_fail(world):
    world.runner.script[world.repo.head] = NO_IMPORT
    head = world.merge(NO_IMPORT)
    world.runner.work()

    status, printed = verify(head)
    assert status == 0
    assert "libtoy.so" in printed
    assert change_at(head).get_absolute_url() in printed
    status, told = verify(head, "--fail-on-inconclusive", "--json")
    assert (status, told["verdict"], told["import_error"]) == (1, "inconclusive", NO_IMPORT)


def test_it_names_gains_in_precision(world):
    world.runner.script[world.repo.head] = {SUM: "imprecise"}
    head = world.merge()
    world.runner.work()
    status, told = verify(head, "--fail-on-inconclusive", "--json")
    assert (status, told["more_precise"]) == (0, [SUM])
