"""A negation or an "already" undoes its own clause, and no other."""

from itertools import product

import pytest

from changes.reviews.promises import promise_in
from tests.changes.reviews.test_promises import OTHERS, PROMISES

ASIDES = (
    "This PR is already big",
    "Can't do it here",
    "I won't touch it now",
    "no need to block on it",
    "this might break XPU",
    "not sure if it matters",
    "already fixed the rest",
    "not in this PR",
    "rather than grow this one",
    "这个PR已经很大了",
    "这里不会再改",
    "其他的已修改",
    "暂时不需要",
    "可能影响XPU",
    "修复了一部分",
)
CLAUSES = [each for each in PROMISES if not each.endswith(".")]


@pytest.mark.parametrize("aside", ASIDES)
def test_another_clause_does_not_undo_a_promise(aside):
    joints = (
        (", ", " - ", ": ", " so ", " but ", " because ")
        if aside.isascii()
        else ("，", ", ", "，但是", "所以")
    )
    same_language = [each for each in CLAUSES if each.isascii() == aside.isascii() and "’" not in each]
    for joint, promise in product(joints, same_language):
        for sentence in (aside + joint + promise, promise + joint + aside, f"{promise} ({aside})"):
            assert promise_in(sentence) == sentence


@pytest.mark.parametrize("aside", ASIDES)
def test_another_clause_does_not_make_one(aside):
    for other in (each for each in OTHERS if not each.startswith(">")):
        assert promise_in(f"{aside}, {other}") == ""


@pytest.mark.parametrize(
    "sentence",
    [
        "In the next PR, I will fix this",
        "I will fix this, but in a separate PR",
        "can't do it here will fix in the next PR",
        "It is already big and I'll fix it in the next PR",
        "Will fix in the next PR as this one is already big",
        "Will fix in the next PR instead of here",
        "Will fix the cases that can't run in the next PR",
        "I already said I will fix it in the next PR",
        "This PR is already big, 下个PR修改",
        "已修改 剩下的下个 PR 处理",
        "下个PR删除不再使用的代码",
        "后续PR清理已废弃的接口",
        "下个PR，我来修改",
    ],
)
def test_a_promise_may_span_clauses_or_share_one(sentence):
    assert promise_in(sentence) == sentence


@pytest.mark.parametrize(
    "sentence",
    [
        "I will fix it here, not in the next PR",
        "I will fix it here, no need for another PR",
        "I will fix it here, the next PR is already big",
        "I will not fix this and add tests in the next PR",
        "I can't fix it here, nor in the next PR",
        "I can't promise I will fix it in the next PR",
        "Already fixed in another PR, will update the branch",
        "If it breaks, I will fix it in the next PR",
        "I will fix it in the next PR, if it breaks",
        "I will fix it in the next PR, unless you object",
        "It is already big so if it breaks, I will fix it in the next PR",
        "Will fix in the next PR, maybe",
        "I'll close this, and will open a new PR",
        "Can't do it here, will you fix it in the next PR?",
        "已在另一个PR中修复，这里只改文档",
        "在另一个PR中修改，已合入",
        "已修改，后续PR不需要再改",
        "如果有问题，下个PR修改",
        "不能留到下个PR修改",
        "另一个PR已经把这里的问题修复",
    ],
)
def test_a_denied_or_conditional_promise_is_none(sentence):
    assert promise_in(sentence) == ""
