"""Text that would act as HTML, as Markdown or in a spreadsheet, and a reader that sees whether it did."""

import re
from html.parser import HTMLParser

CANARY = "canary"
_WHERE = re.compile(rf"{CANARY}-in-([a-z]+)")


def hostile(where):
    """Short enough to come whole through a truncated title. `where` says in a failure whence it came."""
    html = f"\"'><{CANARY} {CANARY}=1></pre></script>"
    return f"=1+{CANARY}-in-{where} {html} `[x](//{CANARY}.invalid) **{CANARY}**"


def hostile_path(where):
    return hostile(where).replace("/", "")


def sources_in(text):
    return set(_WHERE.findall(text))


class Markup(HTMLParser):
    """`acted` lists where the text became markup; `inline` what a strict content security policy refuses."""

    def __init__(self, html):
        super().__init__()
        self.acted, self.inline, self.links, self._open = [], [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self._open, values = tag, {name: value or "" for name, value in attrs}
        addresses = [values.get(name, "") for name in ("href", "src", "action", "formaction", "hx-get")]
        if CANARY in " ".join([tag, *values]) or any(
            re.match(rf"(https?:)?/*{CANARY}|javascript:", at) for at in addresses
        ):
            self.acted.append(self.get_starttag_text())
        loaded = values.get("href" if tag == "link" else "src", "")
        if (
            tag == "style"
            or (tag == "script" and not loaded and values.get("type") != "application/json")
            or any(name == "style" or name.startswith(("on", "hx-on")) for name in values)
            or re.match("[a-z]+:|//", loaded)
        ):
            self.inline.append(self.get_starttag_text())
        if tag == "a" and not values.get("href", "#").startswith("#"):
            self.links.append(values["href"])

    def handle_endtag(self, tag):
        self._open = ""

    def handle_data(self, data):
        if self._open in ("strong", "b") and data == CANARY:
            self.acted.append(f"<{self._open}>{data}")
