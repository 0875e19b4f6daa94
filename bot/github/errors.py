from datetime import datetime


class GitHubError(Exception):
    """`status` is 0 where GitHub gave no usable answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message.replace("\0", ""))  # it is stored, and may quote a reply
        self.status = status


class Paused(GitHubError):
    def __init__(self, until: datetime) -> None:
        super().__init__(f"GitHub's rate limit holds requests until {until:%H:%M:%S} UTC")
        self.until = until
