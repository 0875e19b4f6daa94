from dashboard.models.bisections import Bisection
from dashboard.models.checks import CaseMove, Check
from dashboard.models.edited_code import EditedCode
from dashboard.models.finds import Find
from dashboard.models.history import Change, Commit, Diff, Placement, PullRequest
from dashboard.models.mutes import Mute
from dashboard.models.recordings import NewApis, Recording
from dashboard.models.repositories import Branch, Repository
from dashboard.models.runners import Runner
from dashboard.models.runs import Attempt, OpSummary, Run, Setup
from dashboard.models.submodules import MissingSubmodule
from dashboard.models.tokens import UploadToken

__all__ = [
    "Attempt",
    "Bisection",
    "Branch",
    "CaseMove",
    "Change",
    "Check",
    "Commit",
    "Diff",
    "EditedCode",
    "Find",
    "MissingSubmodule",
    "Mute",
    "NewApis",
    "OpSummary",
    "Placement",
    "PullRequest",
    "Recording",
    "Repository",
    "Run",
    "Runner",
    "Setup",
    "UploadToken",
]
