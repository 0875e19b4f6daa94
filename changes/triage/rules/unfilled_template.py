"""The description does not fill the template that the repository had at the change's base.

It reports a section that is missing, empty, or not among its `One of [ … ]` choices. It leaves alone sections
marked optional. If the base branch has changed the template since, either version will do.
"""

import re
from collections.abc import Iterator

from changes.triage.change import Change
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.snapshot import Snapshot
from changes.triage.wording import listed, quoted

RULE = "unfilled-template"

_TEMPLATE = re.compile(r"(\.github/|docs/)?pull_request_template(\.md|\.txt)?", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FENCE = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}(?:(#{1,6})[ \t]*([^\n]+)|\*\*([^\n*]+)\*\*:?[ \t]*$)", re.MULTILINE)
_CHOICES = re.compile(r"one of\s*\[([^\[\]]*)\]", re.IGNORECASE)
_OPTIONAL = re.compile(r"optional|if (any|applicable|relevant|appropriate)|可选|选填", re.IGNORECASE)


def find(change: Change) -> list[Finding]:
    """Where the base branch's template has changed since the fork, filling either will do."""
    if change.description is None:
        return []
    given = _sections(_COMMENT.sub("", change.description.lstrip("\ufeff").replace("\r\n", "\n")))
    templates = [template for each in (change.base, change.target) if each and (template := _template(each))]
    return min((list(_unfilled(template, given)) for template in templates), key=len, default=[])


def _unfilled(template: str, given: dict[str, tuple[str, str]]) -> Iterator[Finding]:
    for key, (title, asked) in _sections(template).items():
        if _OPTIONAL.search(f"{title} {asked}"):
            continue
        answer, section = given[key][1].strip() if key in given else "", quoted(title)
        offered = _CHOICES.search(asked)
        choices = {_key(each): each.strip() for each in offered[1].split("|")} if offered else {}
        chosen = {_key(each) for each in re.split("[,，]", answer.partition("\n")[0])} - {""}
        if set(answer.split()) <= set(_COMMENT.sub("", asked).split()) and "[x]" not in answer.lower():
            said = f"The description leaves {section} unfilled. Fill it in.", f"请填写描述中的 {section}。"
        elif choices and not chosen <= choices.keys():
            names = listed(list(choices.values()), 20)
            said = f"Under {section}, choose from {names}.", f"{section} 请从以下选项中选择：{names}。"
        else:
            continue
        yield Finding(RULE, "", 0, *said, key[:400], 30)


def stands(finding: Finding, later: Later) -> bool:
    return True  # no commit changes a description


def _template(base: Snapshot) -> str:
    paths = [path for path in base.listed("--", ".", ".github/", "docs/") if _TEMPLATE.fullmatch(path)]
    found = base.read(sorted(paths, key=lambda path: (not path.startswith("."), "/" in path)))
    return next((source.text for source in found.values()), "")


def _sections(markdown: str) -> dict[str, tuple[str, str]]:
    """Each heading with its text. That includes the deeper headings under it."""
    hidden = markdown
    for quoting in (_COMMENT, _FENCE):
        hidden = quoting.sub(lambda found: "\0" * len(found[0]), hidden)
    headings = list(_HEADING.finditer(hidden))
    sections = {}
    for index, heading in enumerate(headings):
        depth, title = len(heading[1] or "#######"), (heading[2] or heading[3]).strip("\0# :")
        following = headings[index + 1 : index + 100]
        end = next((each.start() for each in following if len(each[1] or "#######") <= depth), len(markdown))
        sections[_key(title)] = title, markdown[heading.end() : end]
    return sections


def _key(words: str) -> str:
    return "".join(re.findall(r"\w", words.casefold()))
