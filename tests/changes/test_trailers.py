import pytest

from changes.history import resolved_pull

URL = "https://github.example/owner/Project/pull"


@pytest.mark.parametrize(
    ("body", "number"),
    [
        (f"Summary:\r\nPull Request resolved: {URL}/12\r\n\r\nTest Plan: CI", 12),
        (f"Pull-Request: {URL}/12\nPull-Request-resolved: {URL}/13", 13),
        (f"PR-URL: {URL}/12", 12),
        (
            f"Pull Request resolved: {URL}/12\nPull Request resolved: https://github.example/owner/other/pull/5",
            12,
        ),
        (f"Reverted {URL}/12 on behalf of someone", None),
        (f"It said:\n> Pull Request resolved: {URL}/12", None),
        (f"Pull Request resolved: {URL}/12345678901", None),
    ],
)
def test_a_merge_bots_trailer_names_the_pull_request(body, number):
    assert resolved_pull(body, "project") == number
