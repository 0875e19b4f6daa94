"""Putting the suggested labels on a pull request. What a person did to a label is final."""

from urllib.parse import quote

from bot.github import replies
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.models import Conversation
from bot.publishing.summary import Summary


def publish(conversation: Conversation, github: GitHub, summary: Summary) -> None:
    brief, pull = summary.brief, summary.pull
    allowed = conversation.link.live and pull.repository.config.triage.apply_labels
    if not (allowed and brief and brief.is_current and brief.routing):
        return
    wanted = {label.name.lower(): label.name for label in brief.routing.labels}
    # Only what a new head adds or drops: the rest was settled before.
    settled = set(conversation.labelled)
    present = {name.lower(): name for name in pull.labels}
    missing = wanted.keys() - settled - present.keys()
    outdated = (settled - wanted.keys()) & present.keys()
    if missing or outdated:
        events = github.all(f"issues/{conversation.number}/timeline", replies.Event)
        # Whoever last added or removed each.
        actors = {each.label.name.lower(): each.actor.login for each in events if each.label}
        path = f"issues/{conversation.number}/labels"
        if add := sorted(wanted[name] for name in missing if actors.get(name, github.login) == github.login):
            github.send("POST", path, {"labels": add})
        for name in sorted(outdated):
            if actors.get(name) == github.login:
                _remove(github, f"{path}/{quote(present[name], safe='')}")
    conversation.update(labelled=sorted(wanted))


def _remove(github: GitHub, path: str) -> None:
    try:
        github.send("DELETE", path)
    except GitHubError as error:
        if error.status != 404:
            raise
