"""What pydantic finds wrong with the settings, in the words of one who writes TOML."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dashboard.toml_lines import Key

_WANTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "a table",
    "finite_number": "a finite number",
    "float_parsing": "a number",
    "float_type": "a number",
    "greater_than": "more than {gt:.10g}",
    "greater_than_equal": "at least {ge:.10g}",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "int_parsing_size": "a smaller number",
    "int_type": "a whole number",
    "less_than_equal": "at most {le:.10g}",
    "list_type": "a list in [ ]",
    "literal_error": "{expected}",
    "model_type": "a table",
    "string_type": "text in quotes",
}
_LABEL = "a name of up to 32 small letters, digits, - and _"
_SHAPES = {
    "areas": "a name of up to 40 letters, digits, spaces and . + - _",
    "backend": _LABEL,
    "env": "a name of letters, digits and _",
    "mode": _LABEL,
    "ops": "an op's name, without spaces",
    "requirements": 'a package as pip names it, such as "numpy<2", and no option',
    "submodules_from": "a URL or an absolute path",
    "variants": _LABEL,
}
"""Of the text that each setting takes, or of the keys of its table."""


def first_mistake(error: ValidationError, table: dict[str, Any]) -> tuple[Key, str]:
    """Its key in the `table` that was validated, and what is wrong. That is empty for an unknown key."""
    mistakes = [(_key(each["loc"], table), each) for each in error.errors()]
    # A setting that takes several types has a mistake for each. The deepest is of the type that was meant.
    first = mistakes[0][0]
    key = max((key for key, _ in mistakes if key[: len(first)] == first), key=len)
    here = [each for at, each in mistakes if at == key]
    if here[0]["type"] == "extra_forbidden":
        return key, ""
    if here[0]["loc"][-1:] == ("[key]",):
        here = here[:1]
    wanted = [_wanted(each, key) for each in here]
    if not all(wanted):
        return key, here[wanted.index("")]["msg"].removeprefix("Value error, ")
    return key, f"must be {', or '.join(dict.fromkeys(wanted))}"


def _key(location: Sequence[str | int], value: Any) -> Key:
    """Without the names of types that pydantic puts among the keys."""
    key = []
    for part in location:
        if (isinstance(value, dict) and part in value) or (isinstance(value, list) and isinstance(part, int)):
            key.append(part)
            value = value[part]  # type: ignore[index]
    return tuple(key)


def _wanted(mistake: ErrorDetails, key: Key) -> str:
    if mistake["type"] != "string_pattern_mismatch":
        return _WANTED.get(mistake["type"], "").format_map(mistake.get("ctx", {}))
    if "\0" in mistake["input"]:
        return "text without a NUL character"
    setting = key[-2] if mistake["loc"][-1] == "[key]" or isinstance(key[-1], int) else key[-1]
    return _SHAPES.get(str(setting), "")
