"""Cutting titles and queries into words, so that what is typed finds what was written."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from opcheck.naming import words_in

LONGEST_WORD = 40
LONGEST_TEXT = 500

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # kana, Han and hangul
_TOKEN = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|[^\W{_UNSPACED}]+")


def indexed_words(text: str) -> set[str]:
    """Each way to ask for a word: LayerNorm and layer_norm both give layer, norm, layernorm."""
    words: set[str] = set()
    for token, unspaced in _tokens(text):
        if unspaced:
            words.update(token, _pairs(token))
        else:
            parts = token.split("_")
            joined = map("".join, pairwise(parts))
            words.update(map(_stem, ["".join(parts), *parts, *joined, *words_in(token, digits_apart=True)]))
    return words - {""}


def asked_words(text: str) -> list[str]:
    words: list[str] = []
    for token, unspaced in _tokens(text):
        words += (_pairs(token) or [token]) if unspaced else map(_stem, token.split("_"))
    return [word for word in dict.fromkeys(words) if word]


def asked_terms(text: str) -> list[tuple[str, ...]]:
    """A change must have some word of each. Chinese is typed without the spaces between its words, so
    a character need only stand beside one of its two neighbours."""
    terms: list[tuple[str, ...]] = []
    for token, unspaced in _tokens(text):
        if unspaced and (pairs := _pairs(token)):
            terms += [(pairs[0],), (pairs[-1],), *pairwise(pairs[1:-1])]
        else:
            terms += ((word,) for word in asked_words(token))
    return list(dict.fromkeys(terms))


def _tokens(text: str) -> Iterator[tuple[str, bool]]:
    for match in _TOKEN.finditer(unicodedata.normalize("NFKC", text[:LONGEST_TEXT])):
        yield match[0], bool(match["unspaced"])


def _pairs(token: str) -> list[str]:
    """Chinese has no spaces, so any two characters in a row may be a word."""
    return [token[start : start + 2] for start in range(len(token) - 1)]


def _stem(word: str) -> str:
    word = word.casefold()[:LONGEST_WORD]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word
