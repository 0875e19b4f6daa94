"""pcpp, for text that includes nothing and that a stranger wrote."""

import threading
from collections.abc import Iterable
from typing import Any

import pcpp

MOST_CHARACTERS = 500_000
"""That one file's expansion may handle."""

_local = threading.local()


class PreprocessorError(Exception):
    pass


class _Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    budget = MOST_CHARACTERS

    def on_error(self, file: str, line: int, msg: str) -> None:
        raise PreprocessorError(msg.partition(" due to ")[0])

    def on_unknown_macro_function_in_expr(self, ident: str) -> Any:
        return lambda _: 0

    def expand_macros(self, tokens: list[Any], expanding_from: Iterable[str] = ()) -> Any:
        self.budget -= 1 + sum(len(token.value) for token in tokens)
        if self.budget < 0:
            raise PreprocessorError(f"its macros expand to more than {MOST_CHARACTERS:,} characters")
        return super().expand_macros(tokens, list(expanding_from))


def preprocess(text: str, macros: Iterable[str]) -> str:
    """`macros` are as after `#define`."""
    if len(text) > MOST_CHARACTERS:
        raise PreprocessorError(f"its registrations are longer than {MOST_CHARACTERS:,} characters")
    if "<<" in text:  # pcpp would shift by any amount, into gigabytes
        raise PreprocessorError("shifts are not evaluated")
    if not hasattr(_local, "preprocessor"):  # it takes longer to make one than to run it on a file
        _local.preprocessor = _Preprocessor()
    preprocessor = _local.preprocessor
    preprocessor.macros = {}
    preprocessor.include_times = []
    preprocessor.budget = MOST_CHARACTERS
    try:
        for macro in macros:
            preprocessor.define(macro)
        return "".join(str(token.value) for token in preprocessor.parsegen(text))
    except PreprocessorError:
        raise
    except Exception as error:  # pcpp meets a malformed directive with whichever error comes
        raise PreprocessorError("a directive is malformed") from error
