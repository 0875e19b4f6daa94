"""What a change's title, description and commit messages say that it is. Nothing is believed yet."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, starmap
from typing import NamedTuple

from changes.history import pull_request_number
from changes.lineage.entries import By, Entry, Key
from changes.lineage.lineages import Evidence, Relation
from changes.lineage.references import bare_numbers, quoted, references, without_number
from changes.reverts import REVERT, REVERT_WORD, opens_with_revert, reverted_shas, says_revert

MOST_CLAIMS = 1000
_LONGEST_LINE = 1000
_TAGS = r"(?:\s|\[[^\]]{0,60}\]|【[^】]{0,60}】){0,8}"
_PICK_WORD = r"(?:cher+y[\s_-]?pi(?:ck|kc)(?:ed|ing|s)?|back[\s_-]?port(?:ed|ing|s)?)"
_RELAND_WORD = r"re-?(?:land|appl[yi]|submit|merge)[a-z]{0,4}|重新提交|重新合入"
_PICK = re.compile(rf"{_PICK_WORD}|(?<=[\[【])cp\b|^cp\b(?= ?#?\d)", re.IGNORECASE)
_RELAND = re.compile(rf"(?<![a-z])(?:{_RELAND_WORD})", re.IGNORECASE)
_QUOTE = re.compile(rf'{_TAGS}(?:({REVERT_WORD})|{_RELAND_WORD}):? ["“](.+)["”…]', re.IGNORECASE)
_PICK_TRAILER = re.compile(r"cherry[ -]picked[ -]from(?: commit|:) ([\da-f]{7,64})\b", re.IGNORECASE)
_REVERT_BRANCH = re.compile(r"Merge pull request #\d+ from [^/\s]+/revert[-_/](\d{1,9})\b")
_ECHO = re.compile(r"[(（]#([1-9]\d{0,8})[)）]")
_BULLET = re.compile(r"^(?:[*+-]|\d{1,3}[.、)])\s*")
_LISTED = re.compile(r"[#＃]\d|https?://|pr\b", re.IGNORECASE)
_LABELS = re.compile(
    rf"[\[【(][^\[\]【】()]{{0,20}}(?:{_PICK_WORD}|\bcp\b|release|\d\.\d)[^\[\]【】()]{{0,30}}[\]】)]|^\s*{_PICK_WORD}:?",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# Each claim on the trunk holds one of these, and most messages hold none.
_HINTS = (
    "#", "＃", "pull", "cher", "backport", "back port", "back-port", "[cp", "【cp",
    "revert", "rollback", "roll back", "back out", "backed out", "undo", "回滚", "回退",
    "reland", "reappl", "resubmit", "remerge", "re-", "重新",
)  # fmt: skip
_OWN_NUMBER = re.compile(r"^Merge pull request #\d+|\(#\d+\)$")


class Claim(NamedTuple):
    """One that is `firm` is said outright. The others are hints, which the patch has to bear out."""

    relation: Relation
    key: Key
    firm: bool
    evidence: Evidence = Evidence.MESSAGE


def claims_of(entry: Entry) -> list[Claim]:
    # A squashed commit's subject is the title, and its own number is no claim.
    subjects = [each.subject for each in entry.pieces if without_number(each.subject) != entry.title]
    texts = [_HIDDEN.sub("", entry.description), *subjects, *(each.body for each in entry.pieces)]
    messages = [
        (f"{entry.title}\n{entry.description}", ""),
        *((each.body, each.subject) for each in entry.pieces),
    ]
    if entry.on_trunk and not any(starmap(may_claim, messages)):
        return []
    title = entry.title[:_LONGEST_LINE].strip()
    lines = [line[:_LONGEST_LINE].strip() for text in texts for line in text.splitlines() if line]
    if entry.on_trunk:
        lines = [line for line in lines if may_claim(line)]
    claims = chain(_reverts(title, lines), _repeats(title, lines, entry.on_trunk))
    others = (claim for claim in claims if claim.key != Key(By.NUMBER, entry.number))
    found = list(dict.fromkeys(islice(others, MOST_CLAIMS)))
    if entry.number and not entry.on_trunk:  # a cherry-pick may have kept the original's subject
        found.append(Claim(Relation.BACKPORT_OF, Key(By.NUMBER, entry.number), False))
    return found


def may_claim(text: str, subject: str = "") -> bool:
    """A quick look, so that most of a long history need not be read."""
    words = f"{_OWN_NUMBER.sub('', subject)}\n{text}".lower()
    return any(map(words.__contains__, _HINTS))


def says_pick(title: str) -> bool:
    return _PICK.search(title) is not None


def plain_title(title: str) -> str:
    """Without what a backport or a reland adds to it."""
    return without_number(_LABELS.sub("", title[:_LONGEST_LINE]))


def _reverts(title: str, lines: Iterable[str]) -> Iterator[Claim]:
    outright = opens_with_revert(title)
    yield from (Claim(Relation.REVERTS, key, outright) for key in _reverted_in(title))
    for line in lines:
        if not says_revert(line):
            continue
        if shas := reverted_shas(line):
            yield from (Claim(Relation.REVERTS, Key(By.SHA, sha), outright, Evidence.TRAILER) for sha in shas)
        elif branch := _REVERT_BRANCH.match(line):
            yield Claim(Relation.REVERTS, Key(By.NUMBER, int(branch[1])), True)
        elif not line.startswith("Merge "):
            # GitHub's button writes "Reverts owner/name#12" as the description.
            if button := re.fullmatch(r"Reverts [\w.-]+/[\w.-]+#(\d{1,9})", line):
                yield Claim(Relation.REVERTS, Key(By.NUMBER, int(button[1])), outright)
            yield from (Claim(Relation.REVERTS, key, False) for key in _reverted_in(_BULLET.sub("", line)))


def _reverted_in(line: str) -> Iterator[Key]:
    if not (word := REVERT.search(line)):
        return
    if not (quote := _QUOTE.match(line)):
        yield from chain(bare_numbers(line, word.end()), references(line))
    elif quote[1] and (key := quoted(quote[2] + "…" * quote[0].endswith("…"))):
        yield key


def _repeats(title: str, lines: Iterable[str], on_trunk: bool) -> Iterator[Claim]:
    """Whether it repeats another as its backport or as its reland depends on where the other is."""
    yield from _named(title, heading=True, listing=False)
    listing = says_pick(title)
    for line in lines:
        line = _BULLET.sub("", line)
        if trailer := _PICK_TRAILER.search(line):
            yield Claim(Relation.BACKPORT_OF, Key(By.SHA, trailer[1].lower()), True, Evidence.TRAILER)
        elif not says_revert(line) or pull_request_number(line):
            yield from _named(line, heading=False, listing=listing)
            listing = listing or says_pick(line)
    if not on_trunk:
        titles = [title, *(_BULLET.sub("", line) for line in lines if " " in line or not line.isascii())]
        keys = (Key(By.TITLE, each) for text in titles for each in (text, plain_title(text)) if each)
        yield from (Claim(Relation.BACKPORT_OF, key, False) for key in keys)


def _named(line: str, *, heading: bool, listing: bool) -> Iterator[Claim]:
    if quote := _QUOTE.match(line):
        if not quote[1] and (key := quoted(quote[2])):
            yield Claim(Relation.RELANDS, key, heading)
        line = line[quote.end() :]
    picks, relands = _PICK.search(line), _RELAND.search(line)
    for relation, word in ((Relation.BACKPORT_OF, picks), (Relation.RELANDS, relands)):
        for key in bare_numbers(line, word.end()) if word else ():
            yield Claim(relation, key, True)
    echoes = {Key(By.NUMBER, int(number)) for number in _ECHO.findall(line)} if heading else set()
    listed = listing and bool(_LISTED.match(line) or without_number(line) != line)
    for key in references(line):
        if relands:
            yield Claim(Relation.RELANDS, key, heading)
        else:
            yield Claim(Relation.BACKPORT_OF, key, bool(picks) or listed or key in echoes)
