"""What people type, against what was written."""

from dashboard import searching
from dashboard.insights import indexing
from dashboard.insights.models import Word, WordMark
from tests.dashboard.insights.test_finding import titles
from tests.dashboard.world import ingest

NORMS, GRADIENT = "Add the fused norms", "修复 expm1 梯度计算错误"


def test_a_change_is_found_as_people_type_it(world):
    repo = world.repo
    helped = "\n\nCo-authored-by: Grace Okafor <grace@example.org>"
    repo.commit(f"{NORMS} (#11){helped}", {"a": "1"}, GIT_AUTHOR_NAME="Alexander")
    repo.commit(f"{GRADIENT} (#4)", {"a": "2"}, GIT_AUTHOR_NAME="Alexandra")
    repo.commit("Test 4 梯子的温度 (#14)", {"a": "3"})
    ingest(repo)
    expected = {
        "Alex": [GRADIENT, NORMS],
        "alex fus": [NORMS],
        f"{NORMS} (#11)": [NORMS],
        "修复梯度": [GRADIENT],
        "修复计算错误": [GRADIENT],
        "修复温度": [],
        "Grace Okafor": [NORMS],
    }
    assert {query: titles(query) for query in expected} == expected
    for pasted in (f"{NORMS} (#11)", f"{NORMS} #11", "Merge pull request #11 from fork/norms"):
        (found,) = searching.search([world.repository], pasted)
        assert [hit.url for hit in found.hits] == ["/r/project/pull/11/"]

    Word.objects.filter(text="okafor").delete()
    WordMark.objects.update(edition=0)  # as the release left it
    assert (indexing.index_words(world.repository.pk), titles("Okafor")) == (True, [NORMS])
    assert not indexing.index_words(world.repository.pk)
