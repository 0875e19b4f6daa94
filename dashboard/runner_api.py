"""The server's side of the runner protocol."""

from dataclasses import replace
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja.errors import HttpError
from ninja.security import HttpBearer
from pydantic import ValidationError

from changes.git import GitError
from dashboard import disk, tasks
from dashboard.access.bodies import BoundedAPI, check_size, refusal_of
from dashboard.coverage.edited_kernels import scan_kernels
from dashboard.coverage.touched import checked_ops_at
from dashboard.exercised.watching import subject_of, watch_for
from dashboard.judging.fuzzing import fuzzing_of
from dashboard.judging.tiers import recipe_for
from dashboard.models import Commit, Placement, Recording, Runner
from dashboard.queue import files, leases, logins, recorded_calls, results, reuse
from dashboard.splits.steps import holder_of
from opcheck.core import json_stream, report_json
from opcheck.core.report import Report
from runner.protocol import (
    Claim,
    FoundWheel,
    Job,
    Message,
    Outcome,
    OwnOps,
    Profile,
    Progress,
    Revision,
    WantedFiles,
    Welcome,
)


class RunnerToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Runner | None:
        return Runner.with_token(token)


class RunnerRequest(HttpRequest):
    auth: Runner


api = BoundedAPI(auth=RunnerToken(), urls_namespace="runner", docs_url=None, openapi_url=None)


@api.exception_handler(leases.StaleLease)
def _refuse(request: HttpRequest, _: object) -> HttpResponse:
    return api.create_response(request, {"detail": "This lease is no longer held."}, status=409)


@api.exception_handler(GitError)
def _source_unreadable(request: HttpRequest, error: object) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=410)


@api.post("hello")
def hello(request: RunnerRequest, profile: Profile) -> HttpResponse:
    runner, offer = request.auth, profile.model_dump(mode="json")
    arrived = runner.state == "away" or runner.offer != offer
    runner.backend = profile.backend
    runner.offer = offer
    runner.seen_at = timezone.now()
    runner.fault = profile.fault
    # A token that is revoked meanwhile must not bring the runner back as attached.
    Runner.objects.filter(pk=runner.pk, token_digest=runner.token_digest).update(
        backend=runner.backend, fault=runner.fault, offer=offer, seen_at=runner.seen_at
    )
    if arrived:
        tasks.sweep.delay()  # checks may be waiting for just this runner
    welcome = Welcome(
        name=runner.name,
        broker_url=logins.grant(runner),
        heartbeat_seconds=min(5, settings.OPWATCH_LEASE_SECONDS / 4),
        work_waiting=leases.claimable(runner).exists(),
    )
    return _json(welcome)


@api.post("claim")
def claim(request: RunnerRequest, wanted: Claim) -> HttpResponse:
    if disk.is_full():  # what room is left is for the reports of the runs under way
        refusal = api.create_response(request, {"detail": disk.FULL}, status=503)
        refusal["Retry-After"] = disk.RETRY_SECONDS
        return refusal
    attempt = leases.claim(request.auth, wanted.architecture) if request.auth.offer else None
    if attempt is None or attempt.lease is None:
        return HttpResponse(status=204)
    run = attempt.run
    watch = watch_for(run) if request.auth.profile.traces else None
    if watch and watch.kernels and (change := subject_of(run)):
        scan_kernels.delay(change.pk)
    job = Job(
        lease=attempt.lease,
        lease_seconds=settings.OPWATCH_LEASE_SECONDS,
        repository=run.setup.repository.name,
        revision=_revision(run.commit),
        against=_revision(run.against) if run.against else None,
        recipe=recipe_for(run),
        fuzzing=fuzzing_of(run),
        recording=recorded_calls.examples_to_record(run),
        new_apis=recorded_calls.examples_for_new_apis(attempt),
        watch=watch,
        reuses_ops=reuse.may_be_spared(run),
        selection=replace(
            run.selection, ids=tuple(attempt.case_ids or run.case_ids), first=checked_ops_at(run.commit)
        ),
    )
    return _json(job)


@api.post("leases/{lease}/renew")
def renew(request: RunnerRequest, lease: UUID, progress: Progress) -> HttpResponse:
    leases.renew(request.auth, lease, progress)
    return HttpResponse(status=204)


@api.post("leases/{lease}/listing")
def listing(request: RunnerRequest, lease: UUID, wanted: WantedFiles) -> HttpResponse:
    commit = _commit(request.auth, lease, wanted.tree)
    with holder_of(commit) as made_in:
        return _bytes(files.listing(commit.repository, wanted.tree, made_in))


@api.post("leases/{lease}/blobs")
def blobs(request: RunnerRequest, lease: UUID, wanted: WantedFiles) -> HttpResponse:
    commit = _commit(request.auth, lease, wanted.tree)
    with holder_of(commit) as made_in:
        return _bytes(files.blobs(commit.repository, wanted.tree, wanted.blobs, made_in))


@api.post("leases/{lease}/wheel")
def wheel(request: RunnerRequest, lease: UUID, found: FoundWheel) -> HttpResponse:
    return _report(results.known_result(leases.held(request.auth, lease), found.digest))


@api.post("leases/{lease}/ops")
def ops(request: RunnerRequest, lease: UUID, own: OwnOps) -> HttpResponse:
    return _report(reuse.known_cases(leases.held(request.auth, lease).run, own.digests))


@api.post("leases/{lease}/calls")
def calls(request: RunnerRequest, lease: UUID) -> HttpResponse:
    if (recording := Recording.used_by(leases.held(request.auth, lease).run.setup)) is None:
        raise HttpError(410, "the run's recording is gone")
    return _bytes(bytes(recording.packed_calls))


@api.post("leases/{lease}/report")
def receive_report(request: RunnerRequest, lease: UUID) -> HttpResponse:
    """The body is streamed. As a parameter, it would be held three times over until the report is stored."""
    check_size(request)
    try:
        outcome = Outcome.model_validate(json_stream.load(request))
    except ValidationError as error:
        raise refusal_of(error) from None
    except (ValueError, RecursionError) as error:
        raise HttpError(400, f"Cannot parse request body: {error}") from None
    return report(request, lease, outcome)


def report(request: RunnerRequest, lease: UUID, outcome: Outcome) -> HttpResponse:
    results.accept(request.auth, lease, outcome)
    return HttpResponse(status=204)


def _commit(runner: Runner, lease: UUID, tree: str) -> Commit:
    """A lease opens the files of its own run, and no others."""
    run = leases.held(runner, lease).run
    if tree not in (run.commit.tree, (run.against or run.commit).tree):
        raise HttpError(403, "This tree is not part of the run.")
    return run.commit


def _revision(commit: Commit) -> Revision:
    merged = Placement.objects.filter(change__commits=commit).exists()
    return Revision(commit=commit.sha, tree=commit.tree, merged=merged)


def _json(message: Message) -> HttpResponse:
    return HttpResponse(message.model_dump_json(), content_type="application/json")


def _report(known: Report | None) -> HttpResponse:
    return _bytes(report_json.dumps(known).encode() if known else b"")


def _bytes(content: bytes) -> HttpResponse:
    return HttpResponse(content, content_type="application/octet-stream")
