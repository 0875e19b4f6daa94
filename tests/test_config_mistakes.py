import itertools
import re

import pytest

from dashboard.config import Config, PartLimits, Variant, load_config
from dashboard.triage_config import Triage
from opcheck.core.errors import BadInput


def said(overrides):
    try:
        load_config("custom", overrides, any_ops=True)
    except BadInput as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("[variants.cpu.env]\nX = 1.5", "2: 'variants.cpu.env.X': must be text in quotes, or a whole number"),
        ('env = {"A B" = []}', "1: 'env.A B': must be a name of letters, digits and _"),
        ("large = 3", "1: 'large': must be true or false, or a list in [ ]"),
        ('large = ["sum",\n3]', "2: item 2 of 'large': must be text in quotes"),
        ("run_timeout = 1e9", "1: 'run_timeout': must be at most 604800"),
        ('record = "tests"', "1: 'record': must be true or false, or 'docs' or 'opinfo'"),
    ],
)
def test_a_mistake_says_what_is_wanted(overrides, words):
    assert said(overrides) == f"in the settings, line {words}"


def test_no_mistake_in_any_setting_is_told_in_pydantics_words():
    tables = {"": Config, "variants.cpu.": Variant, "split.": PartLimits, "triage.": Triage}
    keys = [prefix + name for prefix, table in tables.items() for name in table.model_fields]
    values = ["-2", "1.5", "nan", '"- ?"', '"\\u0000"', '["- ?"]', "[[]]", '{"- ?" = 1}', "{a = {b = 1}}"]
    jargon = re.compile(
        r"Input should|String should|constrained|function-|literal\[|\[key\]|\.(bool|int|str)\b"
    )
    for key, value in itertools.product(keys, values):
        message = said(f"{key} = {value}")
        assert not jargon.search(message), message
        assert not message or f"'{key}" in message
