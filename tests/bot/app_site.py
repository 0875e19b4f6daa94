"""The stand-in's side of the manifest flow: the pages that a browser sees, and the App's own routes."""

import json
import re
import secrets
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from tests.bot.forge import MAINTAINER
from tests.bot.routes import BOT, ROUTES, NotFound, route

SLUG = BOT.removesuffix("[bot]")
_FORM = re.compile(r"(?:/organizations/([\w-]+))?/settings/apps/new")


@dataclass
class Registry:
    """One App. Unless a test says otherwise, it exists and is installed. MAINTAINER is logged in."""

    pem: str = ""
    installed: bool = True
    owner: str = ""
    manifest: dict = field(default_factory=dict)
    code: str = ""
    webhook_secret: str | None = None


def page(server, verb, path, query, form):
    """(status, headers, HTML), or None where the path is the API's."""
    app = server.registry
    if account := _FORM.fullmatch(path):
        if "manifest" in form:
            app.owner, app.manifest = account[1] or MAINTAINER, json.loads(form["manifest"])
            faults = list(_faults(app.manifest))
            return (422, {}, " ".join(faults)) if faults else _button("Create GitHub App")
        app.code = secrets.token_hex(20)
        app.webhook_secret = secrets.token_hex(20) if "hook_attributes" in app.manifest else None
        return _to(app.manifest["redirect_url"], code=app.code, state=query["state"])
    if path == f"/apps/{SLUG}/installations/new":
        if verb == "GET":
            return _button("Install")
        # A private App installs on the account that owns it, and nowhere else.
        app.installed = app.owner == server.forge.name.partition("/")[0]
        return _to(app.manifest["setup_url"], installation_id=7, setup_action="install")
    return (204, {}, "") if path == "/favicon.ico" else None


def _faults(manifest):
    hook = manifest.get("hook_attributes")
    if hook and urlsplit(hook["url"]).hostname in ("localhost", "127.0.0.1", "::1"):
        yield "Hook url is not reachable over the public Internet."
    if manifest.get("default_events") and not hook:
        yield "Hook url cannot be blank."
    if (
        "merge_group" in manifest.get("default_events", [])
        and "merge_queues" not in manifest["default_permissions"]
    ):
        yield "Default events are not supported by permissions."
    if len(manifest["name"]) > 34:
        yield "Name cannot be longer than 34 characters."


def _button(label):
    return 200, {}, f'<main><form method="post"><button>{label}</button></form></main>'


def _to(url, **query):
    return 302, {"Location": f"{url}?{urlencode(query)}"}, ""


def amend(verb, pattern):
    """Lays what the App knows over the reply of the forge's own route."""

    def register(function):
        own = ROUTES[verb, pattern]
        ROUTES[verb, pattern] = lambda forge, *args, server, **rest: (
            own(forge, *args, **rest) | function(server)
        )
        return function

    return register


@amend("GET", "/app")
def address(server):
    return {"id": 1, "html_url": f"{server.url}/apps/{SLUG}"}


@amend("GET", "")
def visibility(server):
    return {"private": server.private, "default_branch": "main"}


@amend("GET", "/installation")
def only_once_installed(server):
    if not server.registry.installed:
        raise NotFound
    return {}


@amend("POST", "/app/installations/7/access_tokens")
def new_token(server):
    return only_once_installed(server) | server.mint()


@route("POST", r"/app-manifests/(\w*)/conversions")
def convert(forge, code, server, **_):
    app = server.registry
    if not code or code != app.code:
        raise NotFound
    app.code = ""
    return address(server) | {"slug": SLUG, "pem": app.pem, "webhook_secret": app.webhook_secret}


@route("GET", r"/users/([\w-]+)")
def account(forge, login, **_):
    kinds = {forge.name.partition("/")[0]: "Organization", MAINTAINER: "User"}
    if login not in kinds:
        raise NotFound
    return {"login": login, "type": kinds[login]}


@route("GET", "/app/installations")
def installations(forge, server, **_):
    return [{"id": 7}] * server.registry.installed


@route("GET", "/installation/repositories")
def installed_on(forge, server, **_):
    return {"repositories": [{"id": forge.id, "full_name": forge.name, **visibility(server)}]}
