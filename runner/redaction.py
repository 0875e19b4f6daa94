"""Keeping secrets out of text that is logged, stored or shown."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

MASK = "***"
_SHORTEST = 8  # masking "1" or "true" wherever it stands would ruin the text
_CREDENTIALS = re.compile(r"(?<=://)[^/\s\"'<>]+(?=@)")
_SIGNATURE = re.compile(r"(?i)([?&][\w-]{0,40}(?:token|sig|signature|key|secret|credential)=)[^&\s\"'<>]+")
_TOKEN = re.compile(r"\b(?:opw|gh[pousr]|github_pat)_[\w-]{30,}", re.ASCII)
_SECRET_NAME = re.compile(r"(?i)(?:token|secret|password|passwd|credentials?|key|auth)(?:_(?!file$)|$)")


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Masks `secrets`, and whatever looks like a token or a URL's credentials."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, MASK)
    return _TOKEN.sub(MASK, _SIGNATURE.sub(rf"\1{MASK}", _CREDENTIALS.sub(MASK, text)))


def secrets_in(variables: Mapping[str, str], *texts: str) -> set[str]:
    """The values of the variables that are named like a secret, and the password of any URL."""
    found = {value.strip() for name, value in variables.items() if _SECRET_NAME.search(name)}
    for text in (*variables.values(), *texts):
        for credentials in _CREDENTIALS.findall(text):
            password = credentials.split(":", 1)[-1]
            found |= {password, unquote(password)}
    return found
