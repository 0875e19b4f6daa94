"""What the stand-in answers, by verb and by path under the repository."""

from datetime import timedelta
from urllib.parse import unquote

from bot import manifest
from tests.bot.forge import MAINTAINER, REVIEWER

BOT, TOKEN_USER = "opwatch-test[bot]", "a-machine-user"
ROUTES = {}


class NotFound(Exception):
    pass


def route(verb, pattern):
    return lambda function: ROUTES.setdefault((verb, pattern), function)


def found(rows, key):
    if int(key) not in rows:
        raise NotFound
    return rows[int(key)]


def time(moment):
    return moment and f"{moment:%FT%TZ}"


def user(login):
    return login and {"login": login}


def one_page(items, query):
    size = int(query.get("per_page", 30))
    return items[(int(query.get("page", 1)) - 1) * size :][:size]


def head_repository(forge, pull):
    if pull.fork is None:
        return None  # as users of the API report; GitHub's description does not allow it
    return (
        {"id": 5, "full_name": f"{pull.fork}/fork"}
        if pull.fork
        else {"id": forge.id, "full_name": forge.name}
    )


def branch_of(pull):
    return pull.branch or f"work-{pull.number}"


def as_pull(forge, pull):
    return {
        "number": pull.number,
        "state": pull.state,
        "title": pull.title,
        "body": pull.body,
        "created_at": time(pull.created_at),
        "requested_reviewers": [user(login) for login in pull.requested],
        "user": user(pull.user),
        "draft": pull.draft,
        "labels": [{"name": name} for name in pull.labels],
        "base": {"ref": pull.base, "sha": "0" * 40, "repo": {"id": forge.id, "full_name": forge.name}},
        "head": {"sha": pull.head, "ref": branch_of(pull), "repo": head_repository(forge, pull)},
        "updated_at": time(pull.updated_at),
        "closed_at": time(pull.closed_at),
        "merged_at": time(pull.merged_at),
        "merge_commit_sha": pull.merge_sha or "f" * 40,  # a trial merge, while it is open
    }


def as_comment(comment):
    times = {"created_at": time(comment["created"]), "updated_at": time(comment["updated"])}
    return {"id": comment["id"], "user": user(comment["user"]), "body": comment["body"], **times}


def as_check_run(run):
    return {key: run.get(key) for key in ("id", "head_sha", "name", "external_id", "status", "conclusion")}


@route("GET", "/app")
def app(forge, **_):
    return {"slug": BOT.removesuffix("[bot]")}


@route("GET", "/installation")
def installation(forge, **_):
    return {
        "id": 7,
        "permissions": getattr(forge, "permissions", manifest.PERMISSIONS),
        "events": manifest.EVENTS,
    }


@route("POST", "/app/installations/7/access_tokens")
def mint(forge, **_):
    return {"token": "installation-token", "expires_at": time(forge.now() + timedelta(hours=1))}


@route("GET", "/user")
def token_user(forge, **_):
    return {"login": TOKEN_USER}


@route("GET", "")
def repository(forge, **_):
    return {
        "id": forge.id,
        "full_name": forge.name,
        "permissions": {"admin": False, "push": True, "pull": True},
    }


@route("GET", "/collaborators/([^/]+)/permission")
def permission(forge, login, **_):
    return {"permission": "write" if login in (MAINTAINER, REVIEWER) else "read"}


@route("GET", "/pulls")
def list_pulls(forge, query, **_):
    pulls = [each for each in forge.pulls.values() if query.get("state", "open") in ("all", each.state)]
    if head := query.get("head"):
        pulls = [
            each for each in pulls if f"{each.fork or forge.name.partition('/')[0]}:{branch_of(each)}" == head
        ]
    by_update = query.get("sort") == "updated"
    descending = query.get("direction", "asc" if by_update else "desc") == "desc"
    pulls.sort(key=lambda each: each.updated_at if by_update else each.number, reverse=descending)
    return [as_pull(forge, each) for each in pulls]


@route("GET", r"/pulls/(\d+)")
def get_pull(forge, number, **_):
    pull = found(forge.pulls, number)
    merging = {
        "mergeable": pull.mergeable,
        "mergeable_state": pull.mergeable_state if pull.mergeable else "dirty",
    }
    if pull.computing:
        pull.computing -= 1
        merging = {"mergeable": None, "mergeable_state": "unknown"}
    return as_pull(forge, pull) | merging | {"user": user(pull.user or "ghost")}


@route("GET", r"/pulls/(\d+)/reviews")
def list_reviews(forge, number, **_):
    return [review for pull, review in forge.reviews if pull == int(number)]


@route("GET", r"/pulls/(\d+)/comments")
def list_review_comments(forge, number, **_):
    return [comment for pull, comment in forge.line_comments if pull == int(number)]


@route("GET", r"/issues/(\d+)/comments")
def list_comments(forge, number, **_):
    return [as_comment(each) for each in forge.comments.values() if each["pull"] == int(number)]


@route("POST", r"/issues/(\d+)/comments")
def create_comment(forge, number, body, as_user, **_):
    assert len(body["body"]) <= 65536
    return as_comment(forge.comment(found(forge.pulls, number), body["body"], TOKEN_USER if as_user else BOT))


@route("PATCH", r"/issues/comments/(\d+)")
def edit_comment(forge, key, body, **_):
    comment = found(forge.comments, key)
    assert len(body["body"]) <= 65536
    assert comment["user"] in (BOT, TOKEN_USER)
    forge.edit(comment, body["body"])
    return as_comment(comment)


@route("POST", r"/issues/comments/(\d+)/reactions")
def react(forge, key, body, **_):
    forge.reactions.append((found(forge.comments, key)["id"], body["content"]))
    return {"id": 1, "content": body["content"]}


@route("GET", r"/commits/(\w+)/check-runs")
def list_check_runs(forge, sha, query, **_):
    runs = [*map(as_check_run, forge.check_runs.values()), *forge.other_runs]
    wanted = [
        run for run in runs if run["head_sha"] == sha and query.get("check_name") in (None, run["name"])
    ]
    wanted.sort(key=lambda run: -run["id"])
    return {"total_count": len(wanted), "check_runs": one_page(wanted, query)}


@route("GET", r"/commits/(\w+)/check-suites")
def list_check_suites(forge, sha, query, **_):
    suites = [each for each in forge.suites.values() if each["head_sha"] == sha]
    return {"total_count": len(suites), "check_suites": one_page(suites, query)}


@route("GET", r"/commits/(\w+)/status")
def combined_status(forge, sha, query, **_):
    latest = {status["context"]: status for on, status in forge.other_statuses if on == sha}
    return {"statuses": one_page(list(latest.values()), query)}


@route("POST", "/check-runs")
def create_check_run(forge, body, as_user, **_):
    assert not as_user, "only an App can write checks"
    key = next(forge.ids)
    forge.check_runs[key] = {"id": key, "annotations": []}
    return update_check_run(forge, key, body)


@route("PATCH", r"/check-runs/(\d+)")
def update_check_run(forge, key, body, **_):
    run, output = found(forge.check_runs, key), body.get("output", {})
    assert len(output.get("summary", "").encode()) <= 65535
    run.update(body)
    run["annotations"] += output.get("annotations", [])
    return as_check_run(run)


@route("POST", r"/statuses/(\w+)")
def create_status(forge, sha, body, **_):
    forge.statuses.append((sha, body["state"]))
    forge.set_status(sha, body["context"], body["state"])
    return {"id": next(forge.ids)}


@route("GET", r"/issues/(\d+)/timeline")
def timeline(forge, number, **_):
    return [event for pull, event in forge.timeline if pull == int(number)]


@route("POST", r"/issues/(\d+)/labels")
def add_labels(forge, number, body, as_user, **_):
    pull = found(forge.pulls, number)
    for name in body["labels"]:
        forge.label(pull, name, TOKEN_USER if as_user else BOT)
    return [{"name": name} for name in pull.labels]


@route("DELETE", r"/issues/(\d+)/labels/([^/]+)")
def remove_label(forge, number, name, as_user, **_):
    pull = found(forge.pulls, number)
    if unquote(name) not in pull.labels:
        raise NotFound
    forge.label(pull, unquote(name), TOKEN_USER if as_user else BOT, remove=True)
    return [{"name": name} for name in pull.labels]
