"""Git's commands that talk to a URL, and the credentials that they go with."""

import os
import re
from collections.abc import Callable
from urllib.parse import urlsplit

from changes.git import NETWORK_TIMEOUT_SECONDS, GitError, run_git, text, without_credentials

LISTING_TIMEOUT_SECONDS = 60

token_lenders: list[Callable[[str], str]] = []
"""Each gives a token for a URL that turned down the host's own credentials, or an empty one."""

_REFUSAL = re.compile(r"could not read (User|Pass)|unable to get password|Authentication|not found|: 40[13]")
# Older protocols send every ref, and GitHub has one for each pull request ever opened.
_ONLY_WANTED_REFS = ("-c", "protocol.version=2")
_HELPER = '!f() { test "$1" != get || printf "username=x-access-token\\npassword=%s\\n" "$GIT_TOKEN"; }; f'
_AS_A_STRANGER = {
    **dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"), os.devnull),
    **dict.fromkeys(("GIT_ASKPASS", "SSH_ASKPASS", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"), ""),
}


def reach(url: str, *args: str, timeout: float = NETWORK_TIMEOUT_SECONDS) -> bytes:
    """Runs git with `args`, which name `url`."""
    try:
        return run_git(*_ONLY_WANTED_REFS, *args, online=True, timeout=timeout)
    except GitError as error:
        tokens = (lend(url) for lend in token_lenders if _REFUSAL.search(str(error)))
        if not (token := next(filter(None, tokens), "")):
            raise
    return reach_with(token, url, *args, timeout=timeout)


def reach_with(token: str, url: str, *args: str, timeout: float = NETWORK_TIMEOUT_SECONDS) -> bytes:
    """The token is in no argument and no file, and a redirect to another host does not get it."""
    site = "{0.scheme}://{0.netloc}".format(urlsplit(url))
    # The empty one drops the host's own helpers, which would store the token.
    helpers = ("-c", "credential.helper=", "-c", f"credential.{site}.helper={_HELPER}")
    try:
        return run_git(
            *_ONLY_WANTED_REFS, *helpers, *args, online=True, env={"GIT_TOKEN": token}, timeout=timeout
        )
    except GitError as error:
        raise GitError(str(error).replace(token, "***")) from None


def needs_credentials(url: str) -> bool:
    """Whether one who has none of this host's keys, passwords and settings cannot read it."""
    url = text(run_git("ls-remote", "--get-url", "--", url)).strip()  # as `insteadOf` rewrites it
    if url.lower().startswith(("/", "file://", "git://")):
        return False
    if not url.lower().startswith(("http://", "https://")):
        return True  # SSH lets nobody in without a key
    try:
        run_git("-C", "/", *_ONLY_WANTED_REFS, "ls-remote", "--heads", "--", without_credentials(url),
                online=True, env=_AS_A_STRANGER, timeout=LISTING_TIMEOUT_SECONDS)  # fmt: skip
    except GitError:
        return True
    return False
