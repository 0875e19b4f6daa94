"""A part's title, and why its files are together."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from posixpath import basename, commonprefix, dirname

from changes.split.deeds import Deed, deeds
from changes.split.names import Vocabulary
from changes.split.needs import Need, Why
from changes.split.past import Past
from changes.split.paths import folders, stem, subject
from changes.split.patterns import describe_pattern
from changes.split.pieces import Piece
from changes.split.stack import Kind, Pattern
from opcheck.naming import is_test

_LONGEST_LIST = 60
_LONGEST_CODE = 44
_NEWS = 2
"""What comes, goes or is renamed says more than as many lines that change."""
_WORTH_A_WORD = 0.25
_VERBS = {
    Kind.RENAME: "move",
    Kind.FORMAT: "reformat",
    Kind.GENERATED: "regenerate",
    Kind.DELETION: "delete",
    Kind.ABSENT: "replace",
}
_REASONS = {
    Kind.RENAME: "Files move, and their content stays the same.",
    Kind.FORMAT: "Only the layout changes.",
    Kind.REPEATED: (
        "Applied to the statements that change, the rules give the new text, layout aside. "
        "Every other change is listed as an exception."
    ),
    Kind.GENERATED: "A tool writes these files, going by their names or headers.",
    Kind.DELETION: "Whole files are deleted.",
    Kind.ABSENT: "This clone lacks their content, so the patch applies only in one that has it.",
}


def title(pieces: Sequence[Piece], pattern: Pattern | None = None) -> str:
    if pattern and pattern.rules:
        old, new = map(_shortened, _where_they_differ(pattern.rules[0].old, pattern.rules[0].new))
        deed = f"Replace {old} with {new}" if old and new else f"Add {new}" if new else f"Remove {old}"
        more = f", and {counted(len(pattern.rules) - 1, 'related edit')}," if pattern.rules[1:] else ""
        return f"{deed}{more} in {counted(len(pieces) if more else pattern.rules[0].files, 'file')}"
    code = [piece for piece in pieces if piece.kind == Kind.CODE]
    main = [piece for piece in code if not is_test(piece.path)] or code or pieces
    if verb := _VERBS.get(main[0].kind):
        return f"{_folder(main)}: {verb} {_file_names(main)}".removeprefix(": ")
    area = _area(main)
    deed = _done(main, area)
    return (
        f"{area}: {deed}" if area and not deed.endswith(f" {basename(area)}") else deed[0].upper() + deed[1:]
    )


def _where_they_differ(old: str, new: str) -> tuple[str, str]:
    """Without as much of their shared start as is too long to show."""
    excess = max(len(old), len(new)) - _LONGEST_CODE
    starts = [found.end() for found in re.finditer(r"::|[./ ]", commonprefix([old, new]))]
    if excess <= 0 or not starts:
        return old, new
    start = next((each for each in starts if each > excess), starts[-1])
    return f"…{old[start:]}", f"…{new[start:]}"


def topic_title(pieces: Sequence[Piece]) -> str:
    repeated = [piece.facts for piece in pieces if piece.kind == Kind.REPEATED]
    mostly_repeated = 2 * sum(file.added + file.deleted + 1 for file in repeated) > sum(map(_size, pieces))
    return title(pieces, describe_pattern(repeated) if mostly_repeated else None)


def _size(piece: Piece) -> int:
    return piece.added + piece.deleted + 1


def _area(pieces: Sequence[Piece]) -> str:
    """The subject, or else the folder, that holds most of the changed lines."""
    subjects: Counter[str] = Counter()
    for piece in pieces:
        subjects[subject(piece.path)] += _size(piece)
    [(leading, size)] = subjects.most_common(1)
    if len({piece.path for piece in pieces}) == 1:
        return _file(pieces[0].path)
    return leading if size > 0.6 * subjects.total() else _folder(pieces)


def _folder(pieces: Sequence[Piece]) -> str:
    sizes: Counter[str] = Counter()
    for piece in pieces:
        sizes.update(dict.fromkeys(folders(piece.path), _size(piece)))
    most = 0.6 * sum(map(_size, pieces))
    return "/".join(
        max((name for name, size in sizes.items() if size > most), key=len, default="").split("/")[-2:]
    )


def _done(pieces: Sequence[Piece], area: str) -> str:
    """What happens to the most lines, and after it what else happens to many."""
    found = deeds(pieces)
    verbs: Counter[str] = Counter()
    for deed, lines in found.items():
        verbs[deed.verb] += lines * (1 if deed.verb == "change" else _NEWS)
    leading = [verb for verb, lines in verbs.most_common(2) if lines >= _WORTH_A_WORD * verbs.total()]
    leading = leading or [verbs.most_common(1)[0][0]]
    ranked = [[deed for deed, _ in found.most_common() if deed.verb == verb] for verb in leading]
    return "; ".join(f"{own[0].verb} {_named(own, area, _LONGEST_LIST // len(ranked))}" for own in ranked)


def _named(alike: Sequence[Deed], area: str, room: int) -> str:
    """The first, and those that fit beside it and have its owner, or need none."""

    def place(deed: Deed) -> str:
        return "" if not deed.path or area in (_file(deed.path), subject(deed.path)) else _file(deed.path)

    names = [_shortened(deed.name, 2 * _LONGEST_CODE) for deed in alike if place(deed) == place(alike[0])][:3]
    shown = names[: max(1, sum(width <= room for width in accumulate(len(name) + 2 for name in names)))]
    more = ["more"] * (len(shown) < len(alike))
    if where := place(alike[0]):
        return ", and ".join([f"{_and(shown)} {'to' if alike[0].verb == 'move' else 'in'} {where}", *more])
    return _and([*shown, *more])


def _file(path: str) -> str:
    """With its folder, where many have its name."""
    return "/".join(path.split("/")[-1 if basename(path).startswith(stem(path)) else -2 :])


def _file_names(pieces: Sequence[Piece]) -> str:
    return listed(
        list(dict.fromkeys(basename(each.path) for each in sorted(pieces, key=_size, reverse=True)))
    )


def reason(pieces: Sequence[Piece], needs: Sequence[Need], vocabulary: Vocabulary, past: Past) -> str:
    """`needs` are those among the pieces."""
    if fixed := _REASONS.get(pieces[0].kind):
        return fixed
    cut = dict.fromkeys(basename(piece.path) for piece in pieces if not piece.whole)
    sentences = [f"Other parts hold the rest of {listed(list(cut))}."] if cut else []
    if len({piece.path for piece in pieces}) == 1:
        return " ".join(sentences) or "It stands alone: nothing close to it fits beside it."
    grounds = list(_grounds(pieces, needs, vocabulary, past))[:3] or ["They are small edits of one topic."]
    return " ".join([*grounds, *sentences])


def _grounds(
    pieces: Sequence[Piece], needs: Sequence[Need], vocabulary: Vocabulary, past: Past
) -> Iterator[str]:
    """The most telling first."""
    needs = [need for need in needs if need.first.edit is not need.then.edit]
    if symbols := [need for need in needs if need.why in (Why.DECLARED, Why.DEFINED)]:
        [(owner, _)] = Counter(need.first for need in symbols).most_common(1)
        names = Counter(need.name for need in symbols if need.first is owner).most_common()
        users = _file_names([need.then for need in symbols if need.first is owner])
        yield f"{basename(owner.path)} brings {listed([name for name, _ in names])}, used in {users}."
    for why, wording in ((Why.TESTS, "{} tests {}."), (Why.INCLUDES, "{} takes in the new {}.")):
        if need := next((need for need in needs if need.why == why), None):
            yield wording.format(basename(need.then.path), basename(need.first.path))

    files = list({piece.path: piece.facts for piece in pieces}.values())

    def these(count: int) -> str:
        return f"{count} of the files" if count < len(files) else "Both" if count == 2 else "All"

    shared = Counter(name for file in files for name in sorted(file.changed) if vocabulary.is_rare(name))
    if shared and not symbols and (most := shared.most_common(1)[0])[1] > 1:
        yield f"{these(most[1])} change lines with {most[0]}."
    subjects = Counter(subject(file.path) for file in files).most_common(1)[0]
    if subjects[1] > max(1, len(files) // 3):
        yield f"{these(subjects[1])} are named for {subjects[0]}."
    earlier = Counter(position for file in files for position in past.latest(file.old_path, 200))
    if times := sum(count > 1 for count in earlier.values()):
        who = "They" if len(files) == 2 else "Some of them"
        yield f"{who} changed together in {counted(times, 'earlier commit')}."
    folder, count = Counter(dirname(file.path) for file in files).most_common(1)[0]
    if count > 1:
        yield f"{these(count)} are in {folder or 'the top folder'}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str], rest: str = "{:,} more") -> str:
    """As many as fit a line, and three at most."""
    widths = accumulate(len(name) + 2 for name in names[:3])
    shown = [_shortened(name) for name in names[: max(1, sum(width <= _LONGEST_LIST for width in widths))]]
    if len(shown) < len(names):
        shown.append(rest.format(len(names) - len(shown)))
    return _and(shown)


def _and(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _shortened(code: str, most: int = _LONGEST_CODE) -> str:
    return code if len(code) <= most else f"{code[: most - 1]}…"
