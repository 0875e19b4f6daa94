import json
import logging
import string
import sys
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner import logs
from runner.redaction import redact, secrets_in


@given(
    st.text(string.printable, min_size=8).map("pw{}x".format), st.text("ab \n'\"/:@"), st.text("ab \n'\"/:@")
)
def test_a_urls_password_is_masked_within_it_and_alone(password, before, after):
    url = f"postgres://user:{quote(password, safe='')}@host/name"
    assert "pw" not in redact(f"{before}{url}{after}")
    assert "pw" not in redact(f"{before}{password}{after}", secrets_in({"URL": url}))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("https://a-token@host/a@b", "https://***@host/a@b"),
        ("redis://:p@ss@host", "redis://***@host"),
        (
            "https://host/a.whl?v=1&sig=abc&X-Amz-Credential=def g",
            "https://host/a.whl?v=1&sig=***&X-Amz-Credential=*** g",
        ),
        (f"Bearer opw_{'a' * 43}.", "Bearer ***."),
        ("https://host/a by a@example.com, in opw_kernel", "https://host/a by a@example.com, in opw_kernel"),
    ],
)
def test_what_looks_like_a_secret_is_masked(text, left):
    assert redact(text) == left


def test_only_long_values_of_variables_named_like_secrets_are_masked():
    variables = {
        "HF_TOKEN": "long-enough",
        "USE_AUTH": "1",
        "TOKENIZERS_DIR": "/opt/models",
        "KEY_FILE": "/data/key.pem",
    }
    assert (
        redact("long-enough 1 /opt/models /data/key.pem", secrets_in(variables))
        == "*** 1 /opt/models /data/key.pem"
    )


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_log_masks_its_messages_fields_and_tracebacks(form, monkeypatch):
    secret = 'a "quoted" secret'
    monkeypatch.setenv("OPWATCH_GITHUB_WEBHOOK_SECRET", secret)
    formatter = logs.configuration(form, {})["formatters"]["plain"]["()"]()
    try:
        raise ValueError(secret)
    except ValueError:
        fields = {
            "msg": "It is %s",
            "args": (secret,),
            "exc_info": sys.exc_info(),
            "run": 7,
            "about": [secret],
        }
    line = formatter.format(logging.makeLogRecord(fields))

    assert "quoted" not in line
    assert "ValueError: ***" in line
    if form == "json":
        assert json.loads(line).items() >= {"message": "It is ***", "run": 7}.items()
