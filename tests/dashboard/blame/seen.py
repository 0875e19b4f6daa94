"""What a user sees of a change: its page, and `opwatch verify`."""

import html
import io
import json
import re
from contextlib import redirect_stdout

from django.core.management import call_command
from django.test import Client
from django.utils.html import strip_tags

from tests.dashboard.world import change_at


def page(sha):
    """The verdict that it draws, and its words."""
    markup = Client().get(change_at(sha).get_absolute_url()).text
    verdict = re.search(r'data-state="(\w+)" id="verdict"', markup)[1]
    return verdict, " ".join(html.unescape(strip_tags(markup)).split())


def press(client, sha, button):
    assert client.post(f"/changes/{change_at(sha).pk}/{button}/").status_code == 302


def verify(sha, *options):
    """The exit status and the output, for a change whose quick tier is judged already."""
    printed, status = io.StringIO(), 0
    with redirect_stdout(printed):
        try:
            call_command("verify", "project", f"{sha}~..{sha}", "--tier", "quick", *options)
        except SystemExit as ending:
            status = ending.code
    return status, json.loads(printed.getvalue())["changes"][0] if "--json" in options else printed.getvalue()
