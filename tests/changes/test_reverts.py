from hypothesis import given
from hypothesis import strategies as st

from changes.reverts import opens_with_revert, reverted_shas, says_revert

TAGS = st.lists(st.sampled_from(["[CINN]", "[A fix]", "【赛】", " ", "⏪", "("]), max_size=6).map("".join)
VERBS = st.sampled_from(["Revert", "reverted", "REVERTS", "[Revert]", "Roll back", "Undo", "回滚"])
SHAS = st.from_regex("[0-9a-fA-F]{7,40}", fullmatch=True)


@given(TAGS, VERBS)
def test_a_title_is_a_reverts_if_it_opens_with_the_word(tags, verb):
    assert opens_with_revert(f"{tags}{verb} the cache")
    for title in (f"{tags}Fix the {verb} path", f'{tags}"{verb} the cache" broke it'):
        assert says_revert(title)
        assert not opens_with_revert(title)


@given(TAGS, st.sampled_from(["Revertible ops", "Undocumented flags", "Irreverted", "Payrollback"]))
def test_a_longer_word_says_nothing(tags, title):
    assert not says_revert(tags + title)
    assert not opens_with_revert(tags + title)


@given(st.lists(SHAS, max_size=4), st.sampled_from(["This reverts", "* reverts"]), st.sampled_from("\n\r "))
def test_every_commit_that_a_message_names_is_found(shas, opening, gap):
    message = gap.join(["See commit 1234567.", *(f"{opening} commit {sha}." for sha in shas)])
    assert reverted_shas(message) == [sha.lower() for sha in shas]
