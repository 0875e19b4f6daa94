"""What one C++ file says: the kernels that it registers in each build, and what it includes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from opcheck.registry.blobs import digest
from opcheck.registry.paddle.macros import Registered, calls_in, registered
from opcheck.registry.paddle.outline import MARK, Outline, outline, without_comments
from opcheck.registry.paddle.preprocessor import PreprocessorError, preprocess
from opcheck.registry.paddle.profiles import OFF, PROFILES

_INCLUDE = re.compile(r'^#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)
_OPERATOR = re.compile(r"^REGISTER_(?:OPERATOR|OP_WITHOUT_GRADIENT)\(\s*(\w+)", re.MULTILINE)
_BASE_NAME = re.compile(r"^P[DT]_REGISTER_BASE_KERNEL_NAME\(\s*(\w+)\s*,\s*(\w+)", re.MULTILINE)
_ALIAS = re.compile(r"^(?:using (\w+) *=([^;]{1,200})|typedef ([^;]{1,200}) (\w+));", re.MULTILINE)
_MAY_REGISTER = re.compile(r"REGISTER\w{0,80}_KERNEL(?!_NAME)")
_DEFINES_REGISTRY = re.compile(r"^#define (?:P[DT]_REGISTER_KERNEL|REGISTER_OP_KERNEL)\(", re.MULTILINE)
_FUNCTION = re.compile(r"^(?=\w[\w:<> ]{0,80} \w+\()", re.MULTILINE)
_ENUMERATORS = re.compile(r"enum class [\w ]{0,40}DataType \{([^{}]*?)NUM_DATA_TYPES")
_KNOWN = OFF.union(*(profile.macros for profile in PROFILES))


class Registration(NamedTuple):
    line: int
    what: Registered
    profiles: frozenset[str]


class Doubt(NamedTuple):
    line: int
    reason: str
    profiles: frozenset[str]


@dataclass(frozen=True, slots=True)
class Source:
    includes: tuple[str, ...] = ()
    operators: tuple[str, ...] = ()
    base_names: tuple[tuple[str, str], ...] = ()
    """Pairs of an operator's older name and its kernel's."""
    registrations: tuple[Registration, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    mentions_registration: bool = False
    rest: int = 0
    """A digest of all but the registrations."""


def read_source(*texts: str) -> Source:
    """The last text is the file. Any before it are headers that lend it macros."""
    text = texts[-1]
    includes = tuple(_INCLUDE.findall(text))
    names = (
        (tuple(_OPERATOR.findall(text)), tuple(_BASE_NAME.findall(text))) if "REGISTER" in text else ((), ())
    )
    whole = "\n".join(texts)
    if not _MAY_REGISTER.search(whole) or _DEFINES_REGISTRY.search(text):
        return Source(includes, *names)

    cut = outline(whole)
    borrowed_lines = whole.count("\n") - text.count("\n")
    found: dict[tuple[int, Registered | str], set[str]] = defaultdict(set)
    for profile, line, what in _evaluate(cut):
        found[max(1, line - borrowed_lines), what].add(profile)
    return Source(
        includes,
        *names,
        registrations=tuple(
            Registration(line, what, frozenset(profiles))
            for (line, what), profiles in found.items()
            if not isinstance(what, str)
        ),
        doubts=tuple(
            Doubt(line, what, frozenset(profiles))
            for (line, what), profiles in found.items()
            if isinstance(what, str)
        ),
        mentions_registration=True,
        rest=digest(word for word in cut.rest.split() if word not in ("{}", ";")),
    )


def read_functions(text: str) -> frozenset[tuple[str, int]]:
    """The name of each function that starts at the margin, and a digest of the text up to the next."""
    head, *functions = _FUNCTION.split(text)
    named = [("", head), *((each.partition("(")[0].split()[-1], each) for each in functions)]
    return frozenset((name, digest([body.strip()])) for name, body in named)


def read_dtypes(text: str) -> tuple[str, ...]:
    """The members of `DataType`, over which ALL_DTYPE ranges."""
    members = _ENUMERATORS.search(without_comments(text))
    return tuple(re.findall(r"\b[a-z]\w+", members[1].lower())) if members else ()


def _evaluate(cut: Outline) -> Iterator[tuple[str, int, Registered | str]]:
    """A profile, a line, and what is registered there or cannot be told."""
    if not (lines := [int(line) for line in MARK.findall(cut.text)]):
        return
    try:
        expansions = _expand(cut)
    except PreprocessorError as error:
        yield from ((profile.name, lines[0], f"the preprocessor gave up: {error}") for profile in PROFILES)
        return
    aliases = {using or name: meaning or of for using, meaning, of, name in _ALIAS.findall(cut.rest)}
    reached = {int(line) for text in expansions for line in MARK.findall(text)}
    unmet = [line for line in lines if line not in reached]
    for profile, text in zip(PROFILES, expansions, strict=True):
        parts = MARK.split(text)
        for line, code in zip(map(int, parts[1::2]), parts[2::2], strict=True):
            calls = list(calls_in(code))
            for call in calls:
                yield from ((profile.name, line, what) for what in registered(call, profile, aliases))
            if not calls and (macro := re.match(r"\s*(\w+)", code)):
                yield profile.name, line, f"the macro `{macro[1]}` is not known"
        for name in sorted(cut.conditions - cut.defined - _KNOWN):
            yield profile.name, lines[0], f"no profile sets `{name}`, so it was taken as undefined"
        if unmet:
            more = f" and {len(unmet) - 1} more in the file" if unmet[1:] else ""
            yield profile.name, unmet[0], f"no profile meets the conditions of this registration{more}"


def _expand(cut: Outline) -> list[str]:
    """For each profile. Those that agree on the macros in the text share one run of the preprocessor."""
    if "#" not in cut.text:
        return [cut.text] * len(PROFILES)
    names = set(re.findall(r"\w+", cut.text))
    settings = [profile.defining(names) for profile in PROFILES]
    expansions = {macros: preprocess(cut.text, macros) for macros in set(settings)}
    return [expansions[macros] for macros in settings]
