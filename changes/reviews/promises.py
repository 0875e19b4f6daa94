"""Finding, in English or Chinese, a promise to do something after the merge.

A sentence must name both a time after this pull request and work to be done then. "Will fix" and "稍后修改"
alone usually mean the next push.
"""

import re
import unicodedata
from collections.abc import Iterator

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
_NO_PROMISE = re.compile(
    r"\?|\b(?:won't|will not|will never|no need|not need|don't need|not going|cannot|can't|could you|can you|"
    r"if|whether|unless|maybe|might|already|instead of|rather than|you will|you'll|clos(?:e|ed|ing) this)\b"
)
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
_NO_PROMISE_ZH = re.compile(
    r"\?|吗|么$|呢$|是否|是不是|能否|能不能|可否|要不要|会不会|如果|假如|否则|可能|不[会用再需必要]|无需|没必要|已经?(?!知)"
    r"|(?:修复|修改|解决|处理|支持|添加|补充)了|注意|后续会(?:被|导致|报|出|影响|用到|调用|自动|根据)"
)


def promise_in(body: str) -> str:
    """The first sentence that makes one, or nothing."""
    return next(filter(_promises, _sentences(body)), "")


def _promises(sentence: str) -> bool:
    plain = " ".join(unicodedata.normalize("NFKC", sentence).lower().replace("’", "'").split())
    if (later := _LATER.search(plain)) and not _NO_PROMISE.search(plain):
        rest = plain[: later.start()] + " " + plain[later.end() :]
        if _INTENT.search(rest) and _DOES_WORK.search(rest):
            return True
    packed = plain.replace(" ", "").rstrip("。!~")
    return bool(_LATER_ZH.search(packed) and _WORK_ZH.search(packed) and not _NO_PROMISE_ZH.search(packed))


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
