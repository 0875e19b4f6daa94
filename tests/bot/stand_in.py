"""A stand-in for GitHub on loopback: its REST API for one Forge, and git over HTTP. It is not GitHub."""

import base64
import hashlib
import hmac
import json
import re
import secrets
import subprocess
import threading
import time
from collections import Counter
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.utils import timezone

from tests.bot import app_site, description, pushed_branches
from tests.bot.routes import ROUTES, NotFound
from tests.repos import ENV

SECRET = "a webhook secret"


def signed(event, payload, guid="1", secret=SECRET):
    """The body and the headers of a webhook."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return body, {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": guid,
        "X-Hub-Signature-256": f"sha256={signature}",
    }


class StandIn(ThreadingHTTPServer):
    """`fault(verb, path)` may return (status, headers, whether the request takes effect all the same).

    Each token that it mints is new, lasts an hour by `now`, and has ETags of its own.
    """

    def __init__(self, forge):
        super().__init__(("127.0.0.1", 0), Handler)
        self.forge, self.url = forge, f"http://127.0.0.1:{self.server_port}"
        self.fault = lambda verb, path: None
        self.requests, self.violations = [], []
        self.remaining = 5000
        self.registry, self.private = app_site.Registry(), False
        self.may_push = {"user-token"}
        self.git_bytes, self.on_git = 0, lambda: None
        self.now, self.tokens = lambda: timezone.now(), {}
        self.checks_per_route, self.checked = 25, Counter()  # holding a reply against the description is slow
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def writes(self):
        return [(verb, path) for verb, path in self.requests if verb != "GET" and "access_tokens" not in path]

    def mint(self):
        token = f"ghs_{secrets.token_hex(18)}"
        self.tokens[token] = self.now() + timedelta(hours=1)
        if getattr(self.forge, "permissions", {}).get("contents") == "write":
            self.may_push.add(token)  # one that was minted before the grant never can
        return {"token": token, "expires_at": f"{self.tokens[token]:%FT%TZ}"}

    def accepts(self, token):
        return token == "user-token" or (token in self.tokens and self.now() < self.tokens[token])

    def expire_tokens(self):
        self.tokens = dict.fromkeys(self.tokens, self.now())

    def fail_once(self, verb, ending, status, headers=(), takes_effect=False):
        def fault(asked_verb, path):
            if asked_verb == verb and path.endswith(ending):
                self.fault = lambda *_: None
                return status, dict(headers), takes_effect
            return None

        self.fault = fault


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if ".git/" in url.path:
            return self.serve_git(url, raw)
        query, form = dict(parse_qsl(url.query)), dict(parse_qsl(raw.decode()))
        if page := app_site.page(self.server, self.command, url.path, query, form):
            return self.reply(page[0], {"Content-Type": "text/html", **page[1]}, page[2].encode())
        with self.server.lock:
            try:
                status, headers, reply = self.answer(url.path, query, json.loads(raw or "null"))
            except Exception as error:
                self.server.violations.append(f"{self.command} {self.path}: {error!r}"[:2000])
                status, headers, reply = 500, {}, {}
        headers = {
            "X-RateLimit-Remaining": self.server.remaining,
            "X-RateLimit-Reset": int(time.time()) + 3600,
        } | headers
        return self.reply(status, headers, b"" if status == 304 else json.dumps(reply).encode())

    do_POST = do_PATCH = do_DELETE = do_GET

    def answer(self, path, query, body):
        server, verb = self.server, self.command
        server.requests.append((verb, path))
        assert self.headers["X-GitHub-Api-Version"] == "2022-11-28"
        credential = self.headers.get("Authorization", "").partition(" ")[2]
        as_app = path.startswith("/app") or path.endswith("/installation")
        if path.startswith(("/app-manifests/", "/users/")):
            as_app = True  # they need no credentials, and are not charged to the installation
        elif not (credential.count(".") == 2 if as_app else server.accepts(credential)):
            return 401, {}, {"message": "Bad credentials"}
        fault = server.fault(verb, path)
        if fault and not fault[2]:
            return fault[0], fault[1], {"message": "Made to fail"}

        named = re.match("/repos/([^/]+/[^/]+)", path)
        if named and named[1] != server.forge.name:
            location = server.url + self.path.replace(named[1], server.forge.name)
            return 301 if verb == "GET" else 307, {"Location": location}, {"message": "Moved"}
        local = path[named.end() :] if named else path
        [(route, match)] = [
            (f, m) for (v, p), f in ROUTES.items() if v == verb and (m := re.fullmatch(p, local))
        ]
        server.checked[route] += 1
        described = description.of(verb, path) if server.checked[route] <= server.checks_per_route else None
        if described:
            described.check_request(verb, path, query, body)
        try:
            reply = route(
                server.forge,
                *match.groups(),
                query=query,
                body=body,
                as_user=credential == "user-token",
                server=server,
            )
        except NotFound:
            return 404, {}, {"message": "Not Found"}
        except pushed_branches.Unprocessable:
            return 422, {}, {"message": "Validation Failed"}
        if fault:
            return fault[0], fault[1], {"message": "Made to fail, after the fact"}

        status, headers = 201 if verb == "POST" and not path.endswith("/labels") else 200, {}
        if isinstance(reply, list):
            reply, headers = self.paged(path, query, reply)
        headers["ETag"] = f'"{hashlib.sha256(json.dumps([credential, reply]).encode()).hexdigest()}"'
        if self.headers.get("If-None-Match") == headers["ETag"]:
            return 304, headers, None
        server.remaining -= not as_app
        return status, headers, described.complete_reply(verb, path, status, reply) if described else reply

    def paged(self, path, query, items):
        size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        last = -(-len(items) // size)
        pages = {"next": number + 1, "last": last} if number < last else {}
        links = [
            f'<{self.server.url}{path}?{urlencode(query | {"page": n})}>; rel="{name}"'
            for name, n in pages.items()
        ]
        return items[(number - 1) * size : number * size], {"Link": ", ".join(links)} if links else {}

    def serve_git(self, url, raw):
        basic = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        token, is_push = basic.partition(":")[2], "git-receive-pack" in self.path
        if (self.server.private or is_push) and not self.server.accepts(token):
            return self.reply(401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b"")
        if is_push and token not in self.server.may_push:
            return self.reply(403, {}, b"")
        self.server.on_git()
        env = ENV | {
            "GIT_PROJECT_ROOT": str(self.server.forge.repo.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "REMOTE_USER": "x-access-token" * is_push,
            "REQUEST_METHOD": self.command,
            "PATH_INFO": "/.git/" + url.path.partition(".git/")[2],
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=raw, env=env, capture_output=True).stdout
        if is_push and raw:
            with self.server.lock:
                pushed_branches.follow_branches(self.server.forge)
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.server.git_bytes += len(body)
        return self.reply(int(headers.pop("Status", "200")[:3]), headers, body)

    def reply(self, status, headers, body):
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
