import pytest
from hypothesis import given
from hypothesis import strategies as st

from changes.reviews.promises import promise_in

PROMISES = [
    "",
    "will fix in the next pr",
    "Will fix it in next PR.",
    "I'll address this in a follow-up.",
    "I’ll add the tests in a separate PR",
    "OK, fix in next PR",
    "Let me do that in another pull request",
    "This will be removed in a later PR.",
    "We plan to refactor this in a follow up PR",
    "Leaving this for a follow-up.",
    "I will send a follow-up PR for the docs",
    "I will clean it up after this is merged",
    "LGTM, the docs can be updated in the next PR",
    "下个PR修改",
    "好的，下一个 PR 中修复",
    "后续PR补充单测",
    "这里会在后续的ｐｒ里统一处理",
    "收到，我另提一个PR修改",
    "文档单独PR更新",
    "合入后再补充英文文档",
    "后续会统一清理",
    "",
][1:-1]

OTHERS = [
    "",
    "Done",
    "will fix",
    "Thanks, I will fix it in the next commit.",
    "Fixed in another PR.",
    "This was already fixed in a separate PR",
    "Will you fix this in the next PR?",
    "Could you do it in a follow-up PR",
    "I won't fix this in the next PR",
    "Please split this into a separate PR",
    "If it breaks I will fix it in the next PR",
    "The next PR in the stack depends on this",
    "I'll close this and open a new PR",
    "I will do it here instead of in a separate PR",
    "To reproduce, check out the next PR",
    "This will be fixed by the next pragma",
    "Next priority: we will fix the build",
    "已修改",
    "好的，稍后修改",
    "下个commit修改",
    "已在另一个PR中修复",
    "在另一个PR里修复了",
    "下个PR会修改吗",
    "是否可以在下个PR修改？",
    "不会在后续PR修改",
    "这个变量后续会被修改",
    "后续print的内容需要改",
    "> will fix in the next pr",
    "~~will fix in the next pr~~ done here",
    "<!-- will fix in the next pr -->",
    "",
][1:-1]


@pytest.mark.parametrize("sentence", PROMISES)
def test_a_promise_is_found_however_it_is_typed(sentence):
    assert promise_in(sentence) == sentence
    assert promise_in(f"\ufeff> Why?\r\n\r\nGood point. {sentence.upper()}\r\n") == sentence.upper()
    assert promise_in(f"```\n{sentence}\n```") == ""


@pytest.mark.parametrize("sentence", OTHERS)
def test_other_talk_of_later_is_no_promise(sentence):
    assert promise_in(sentence) == ""


@given(st.lists(st.sampled_from([*PROMISES[:3], *OTHERS[:5], "\n", "```", ". ", "<!--", "-->", "。"])))
def test_what_is_recorded_was_said(pieces):
    body = "\n".join(pieces)
    assert promise_in(body) in body
