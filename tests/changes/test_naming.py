import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opcheck.naming import is_test, split_identifier, words_in

WORDS = st.lists(st.from_regex(r"[a-z]{2,6}[0-9]{0,2}", fullmatch=True), min_size=1, max_size=5)
FOLDERS = st.lists(st.sampled_from(["src", "latest", "contests", "test_data.d", "层", "a b"]), max_size=3)


@given(WORDS)
def test_every_style_of_a_name_has_the_same_words(words):
    pascal = "".join(map(str.capitalize, words))
    acronym = words[0].upper() + pascal[len(words[0]) :]
    camel = words[0] + pascal[len(words[0]) :]
    for name in ("_".join(words), "_".join(words).upper(), "-".join(words), pascal, camel, acronym):
        assert words_in(name) == words


@given(st.text("abXY01_ /层"), st.booleans())
def test_no_letter_or_digit_is_lost(text, digits_apart):
    words = split_identifier(text, digits_apart=digits_apart)
    assert "".join(words) == re.sub("[_ /层]", "", text)
    assert not digits_apart or all(word.isalpha() or word.isdigit() for word in words)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("test/a.py tests/a/b.cc unittest/a.cc unittests/a.py testing/a.py test_a.py conftest.py", True),
        ("a_test.cc a_test.cu.cc a_tester.cc a_tests.py a_unittest.cc a.test.js a.spec.ts a_spec.rb", True),
        ("latest.py contest/a.py attest_a.py noconftest.py tensor_spec.h input_spec.py test", False),
    ],
)
@given(folders=FOLDERS)
def test_a_tests_path_is_told_under_any_folder(names, expected, folders):
    assert {is_test("/".join([*folders, name])) for name in names.split()} == {expected}
