"""`/opwatch run [SHA]` lets this head run, and no later one. The check run's Re-run button does the same.

Without a sha it is refused if Opwatch first saw the head after the comment was made, since that head may have
been pushed behind the approval.
"""

import re

from bot.commands.command import Call, Command, Outcome
from dashboard.judging.requests import rerun_change

_SHA = re.compile("[0-9a-f]{40,64}")  # whole: an author can make two commits that share a prefix


def perform(call: Call) -> Outcome:
    if call.arguments and not _SHA.fullmatch(call.arguments[0]):
        return Outcome.TYPO
    if call.change is None:
        return Outcome.NOTHING_TO_DO
    if call.arguments:
        meant = call.change.head.sha == call.arguments[0]
    else:
        # A head that Opwatch first saw after the comment may have been pushed after it, and read by nobody.
        seen_at = call.order.conversation.head_seen_at
        allowed = not call.change.needs_sandbox or call.change.given_to_runners
        meant = allowed or (seen_at is not None and seen_at < call.order.given_at)
    if not meant:
        return Outcome.MOVED_ON
    return Outcome.DONE if rerun_change(call.change, call.asker) else Outcome.NOTHING_TO_DO


COMMAND = Command(perform, most_arguments=1)
