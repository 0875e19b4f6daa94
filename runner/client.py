"""The runner's side of the protocol."""

import logging
import threading
import zlib
from contextlib import suppress
from uuid import UUID

import httpx

from runner.protocol import (
    ROUTE,
    UNREADABLE,
    Claim,
    Ending,
    FoundWheel,
    Job,
    Message,
    Outcome,
    OwnOps,
    Profile,
    Progress,
    WantedFiles,
    Welcome,
)
from runner.redaction import redact

logger = logging.getLogger(__name__)

_LONGEST_WAIT_SECONDS = 60
_RETRY_PAUSES = (0.5, 1, 2, *[4] * 15)  # about as long as a lease lasts


class ServerError(Exception):
    """The server cannot be reached, or answered with an error."""


class Postponed(ServerError):
    """The server is there, and has said when to ask again: its disk is full, say."""

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = min(max(seconds, 1), _LONGEST_WAIT_SECONDS)


class Refusal(ServerError):
    """Asking again would not help."""


class TokenRefused(Refusal):
    pass


class LeaseLost(Refusal):
    """The run was cancelled, or given to another runner."""


class SourceGone(Refusal):
    """The server cannot read the commit's files."""


class TooLarge(Refusal):
    """From a proxy in front of the server."""


class Server:
    def __init__(self, url: str, token: str, transport: httpx.BaseTransport | None = None) -> None:
        self._url = redact(url)
        self.hurry = threading.Event()
        """Once set, a call that fails is tried only once more."""
        self._http = httpx.Client(
            base_url=f"{url.rstrip('/')}/{ROUTE}",
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=httpx.Timeout(600, connect=10),
            limits=httpx.Limits(keepalive_expiry=1),  # gunicorn closes an idle connection after two seconds
            transport=transport,
            trust_env=transport is None,
        )

    def hello(self, profile: Profile) -> Welcome:
        reply = self._post("hello", profile)
        try:
            return Welcome.model_validate_json(reply)
        except ValueError:
            raise ServerError(f"{self._url} is not an Opwatch server") from None

    def claim(self, architecture: str) -> Job | None:
        reply = self._post("claim", Claim(architecture=architecture))
        return Job.model_validate_json(reply) if reply else None

    def renew(self, lease: UUID, progress: Progress) -> None:
        self._post(f"leases/{lease}/renew", progress)

    def listing(self, lease: UUID, tree: str) -> bytes:
        return self._insist(f"leases/{lease}/listing", WantedFiles(tree=tree))

    def blobs(self, lease: UUID, tree: str, wanted: list[str]) -> bytes:
        return self._insist(f"leases/{lease}/blobs", WantedFiles(tree=tree, blobs=wanted))

    def known_result(self, lease: UUID, digest: str) -> str:
        """The report of the same run on the same wheel, or nothing."""
        return self._insist(f"leases/{lease}/wheel", FoundWheel(digest=digest)).decode()

    def known_cases(self, lease: UUID, digests: dict[str, str]) -> str:
        """A report of the run's cases that need not be run again, or nothing."""
        return self._insist(f"leases/{lease}/ops", OwnOps(digests=digests)).decode()

    def calls(self, lease: UUID) -> bytes:
        """The file of the recording that the job's recipe names."""
        return zlib.decompress(self._insist(f"leases/{lease}/calls", Message()))

    def report(self, lease: UUID, outcome: Outcome) -> None:
        path = f"leases/{lease}/report"
        try:
            self._insist(path, outcome)
        except TooLarge as error:  # or it would be run and lost five times, and no page would say why
            problem = f"The report was not delivered: {error}."
            self._insist(path, Outcome(ending=Ending.BROKEN, problem=problem))

    def _insist(self, path: str, message: Message) -> bytes:
        """Outlast a restart of the server, and wait for as long as it asks."""
        pauses = iter(_RETRY_PAUSES)
        while True:
            try:
                return self._post(path, message)
            except Refusal:
                raise
            except Postponed as error:
                logger.warning("%s", error)
                pause: float = error.seconds
            except ServerError:
                if not (pause := next(pauses, 0)):
                    raise
            if self.hurry.wait(pause):
                return self._post(path, message)

    def _post(self, path: str, message: Message) -> bytes:
        try:
            reply = self._http.post(path, content=message.model_dump_json())
        except httpx.TransportError as error:
            raise ServerError(f"cannot reach {self._url}: {error}") from None
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            raise TokenRefused(f"{self._url} refused the token: it is mistyped or revoked")
        if reply.status_code == httpx.codes.CONFLICT:
            raise LeaseLost("the lease is no longer held")
        if reply.status_code == httpx.codes.GONE:
            raise SourceGone(f"{UNREADABLE}: {reply.json()['detail']}")
        if reply.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            raise TooLarge("the server's proxy refused a body as too large, and must take 96 MiB")
        if reply.is_redirect:
            raise ServerError(
                f"{self._url} redirects to {reply.headers.get('location')}: use its own address"
            )
        if reply.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            with suppress(KeyError, TypeError, ValueError):  # a proxy's own answer
                raise Postponed(f"{self._url}: {reply.json()['detail']}", int(reply.headers["Retry-After"]))
        if not reply.is_success:
            raise ServerError(f"{self._url} answered {reply.status_code} {reply.reason_phrase}")
        return reply.content
