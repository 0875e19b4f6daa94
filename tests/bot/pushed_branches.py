"""The stand-in's side of publishing: opening and editing pull requests, and what a push does to them."""

from tests.bot.forge import Pull
from tests.bot.routes import BOT, TOKEN_USER, found, get_pull, route


class Unprocessable(Exception):
    pass


def branches(forge):
    listing = forge.repo.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
    return dict(line.split() for line in listing.splitlines())


def follow_branches(forge):
    """GitHub closes a pull request that loses a branch, and takes one whose base has its head for merged."""
    tips = branches(forge)
    for pull in [each for each in forge.pulls.values() if each.branch and each.state == "open"]:
        if not {pull.branch, pull.base} <= tips.keys():
            forge.change(pull, "closed", state="closed")
        elif not forge.repo.git("rev-list", "-1", tips[pull.branch], f"^{tips[pull.base]}"):
            forge.change(pull, "closed", state="closed", merged_at=forge.now(), merge_sha=tips[pull.base])
        elif pull.head != tips[pull.branch]:
            _move(forge, pull, "synchronize", tips[pull.branch])


def _move(forge, pull, action, head):
    forge.repo.git("update-ref", f"refs/pull/{pull.number}/head", head)
    forge.change(pull, action, head=head)


@route("POST", "/pulls")
def open_pull(forge, body, as_user, **_):
    tips, head = branches(forge), body["head"]
    taken = any(
        (each.branch, each.base, each.state) == (head, body["base"], "open") for each in forge.pulls.values()
    )
    if taken or not {head, body["base"]} <= tips.keys() or len(body["title"]) > 256:
        raise Unprocessable
    fields = {key: body[key] for key in ("title", "body", "base", "draft")}
    pull = Pull(len(forge.pulls) + 1, user=TOKEN_USER if as_user else BOT, branch=head, **fields)
    forge.pulls[pull.number] = pull
    _move(forge, pull, "opened", tips[head])
    return get_pull(forge, pull.number)


@route("PATCH", r"/pulls/(\d+)")
def edit_pull(forge, number, body, **_):
    pull = found(forge.pulls, number)
    assert pull.user in (BOT, TOKEN_USER)
    if "base" in body and (pull.state != "open" or body["base"] not in branches(forge)):
        raise Unprocessable
    forge.change(pull, "closed" if body.get("state") == "closed" else "edited", **body)
    return get_pull(forge, number)
