"""Finding, in English or Chinese, a promise to do something after the merge.

A sentence must name both a time after this pull request and work to be done then. "Will fix" and "稍后修改"
alone usually mean the next push. A question or a condition undoes the whole sentence, and a negation or an
"already" only its own clause.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import groupby

LONGEST_SENTENCE = 400

_PR = r"(?:prs?|pull[ -]requests?|patch(?:es)?)"
_WORK = (
    r"(?:fix|add|address|handle|do|remove|delete|drop|clean|update|change|modify|refactor|rename|move|document|"
    r"support|implement|improve|optimi[sz]e|revert|restore|(?:re-?)?enable|tackle|resolve|solve|polish|refine|"
    r"migrate|replace|unify|cover|test|write|rewrite|split|correct|adjust|supplement|complete|finish|simplify|"
    r"follow up|look into|take care of|deal with|work on|revisit|make)"
)
_FUTURE = r"(?:will|'ll|shall|going to|gonna|plan(?:ning)? to|let me|let's|(?:i|we) can|can be|to be|to do)"
_LATER = re.compile(
    rf"\b(?:(?:next|another|separate|seperate|later|future|new|subsequent|following|upcoming|coming) {_PR}"
    r"|(?:in|as|for|to|with) (?:an? |the |some |my )?follow[ -]?ups?"
    rf"|follow[ -]?up {_PR}|(?:after|once) (?:this |the |it )?(?:{_PR} )?(?:is |gets )?(?:merged?|lands))\b"
)
_INTENT = re.compile(
    rf"{_FUTURE}\b"
    rf"|^(?:(?:ok|okay|sure|yes|thanks|thx|todo|got it|good catch|lgtm)\W+)*"
    rf"(?:{_WORK}|leave|leaving|defer\w*)\b"
)
_CLAUSE_END = re.compile(
    r"\s*(?:[,:()—–]|\.\.\.| -+ )\s*| (?:so|but|because|since|(?:al)?though|however) "
    r"| as (?=(?:this|it|i|we|they|there)\b)"
    r"|(?: and|(?<=\bhere)|(?<=\bnow)) (?=(?:i|we|it|this|will|let)\b)"
    r"| (?=(?:not (?:in|for|as)|nor|instead of|rather than)\b)"
)
_UNSETTLED = re.compile(
    r"\?|(?:^|[,:(—–-] ?|\b(?:but|and|only|so) )(?:if|unless)\b"
    r"|\bclos(?:e|ed|ing) this\b|\bmaybe(?:,|\W*$)"
)
_DENIED = re.compile(
    r"\b(?:won't|will not|will never|no need|not need|don't need|not going|could you|can you|if|whether|"
    r"unless|maybe|might|you will|you'll)\b|^(?:not|nor|instead of|rather than)\b(?!.*\bwill\b)"
)
_UNABLE = re.compile(r"\b(?:cannot|can't|can not)\b")
_PLAN = re.compile(r"(?:\bwill|'ll|\bshall|\bgoing to|\bgonna|\bplan(?:ning)? to|\blet me|\blet's)\b")
_DOES_WORK = re.compile(
    rf"\b{_WORK}(?:e?d|ing|ped|ne)?\b|\b(?:modified|unified|simplified|leave|leaving|defer\w*|send|open|submit|"
    r"put up|come|follow)\b"
)

_PR_ZH = r"(?:prs?|patch|合并请求)(?![a-z])"
_LATER_ZH = re.compile(
    rf"(?:下一?[个次]|后[续面]的?|之后的?|以后的?|接下来的?|另一?个|另外的?一?个?|单独的?一?个?|新的?"
    rf"|(?:再|另|另外|另行|单独|新)(?:提交?|开|起|发)一?个?){_PR_ZH}"
    r"|合[入并](?:之?后|以后)再|(?:后续|以后)(?:我们?)?(?:会|再|将|统一)"
)
_WORK_ZH = re.compile(
    "修|改|补|加|删|移除|去掉|处理|解决|优化|完善|支持|实现|更新|清理|重构|迁移|统一|调整|恢复|打开|开启|跟进|替换"
    "|整理|适配|升级|拆|做|fix"
)
# A space between two Chinese characters stands for a comma.
_CLAUSE_END_ZH = re.compile(r"[,:()—…]|(?<=[一-鿿]) (?=[一-鿿])|但是?|不过|所以|因此|因为|由于")
_UNSETTLED_ZH = re.compile(
    r"\?|吗|么$|呢$|是否|是不是|能否|能不能|可否|要不要|会不会|如果|假如|否则|注意|,已经?合[入并]了?$"
)
_DENIED_ZH = re.compile(
    r"可能|不[会用再需必要]|无需|没必要|已经?(?!知)|(?:修复|修改|解决|处理|支持|添加|补充)了"
    rf"|后续会(?:被|导致|报|出|影响|用到|调用|自动|根据)|(?:不能?|[无没]法)(?:在|[放留等]到)(?:{_LATER_ZH.pattern})"
)
_OF_THE_OBJECT_ZH = re.compile(
    r"(?<=删除|删掉|移除|去掉|清理|修复|处理|补充|替换)(?:不|已|无需|可能).{1,8}?的(?=.)"
)
"""As in "删除不再使用的代码", where it is the code that is not used."""


def promise_in(body: str) -> str:
    """The first sentence that makes one, or nothing."""
    return next(filter(_promises, _sentences(body)), "")


def _promises(sentence: str) -> bool:
    plain = " ".join(unicodedata.normalize("NFKC", sentence).lower().replace("’", "'").split())
    return _promises_in_english(plain) or _promises_in_chinese(plain)


def _promises_in_english(plain: str) -> bool:
    if _UNSETTLED.search(plain):
        return False
    for words in _affirmed(_CLAUSE_END.split(plain), _is_denied):
        if later := _LATER.search(words):
            rest = words[: later.start()] + " " + words[later.end() :]
            if _INTENT.search(rest) and _DOES_WORK.search(rest):
                return True
    return False


def _is_denied(clause: str) -> bool:
    """What follows a plan only describes its object, as in "will fix the cases that can't run"."""
    lead, *planned = _PLAN.split(clause, maxsplit=1)
    return bool(_DENIED.search(clause) or _UNABLE.search(lead) or ("already" in lead and not planned))


def _promises_in_chinese(plain: str) -> bool:
    if _UNSETTLED_ZH.search(plain.replace(" ", "").rstrip("。!~")):
        return False
    clauses = [_OF_THE_OBJECT_ZH.sub("", each.replace(" ", "")) for each in _CLAUSE_END_ZH.split(plain)]
    return any(
        _LATER_ZH.search(packed := words.replace(" ", "")) and _WORK_ZH.search(packed)
        for words in _affirmed(clauses, _DENIED_ZH.search)
    )


def _affirmed(clauses: list[str], is_denied: Callable[[str], object]) -> Iterator[str]:
    """Each clause that is not denied, and each unbroken run of them: "In the next PR, I will fix it"."""
    for denied, group in groupby(filter(None, clauses), lambda each: bool(is_denied(each))):
        if not denied:
            run = list(group)
            yield from {*run, " ".join(run)}


def _sentences(body: str) -> Iterator[str]:
    """Of the writer's own words: not those that are quoted, struck out, or in a block of code."""
    fence = ""
    for line in re.sub(r"<!--.*?(?:-->|\Z)", "", body.removeprefix("\ufeff"), flags=re.DOTALL).splitlines():
        line = line.strip()
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif line.startswith(("```", "~~~")):
            fence = line[:3]
        elif not line.startswith(">"):
            kept = "".join(line.split("~~")[::2]).lstrip("-*+ ")
            sentences = re.split(r"(?<=[.!?;])\s+|(?<=[。！？；])", kept)
            yield from (each.strip() for each in sentences if len(each) <= LONGEST_SENTENCE)
