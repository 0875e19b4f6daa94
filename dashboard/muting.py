"""Muting and unmuting, on a page, in the admin and through the API alike."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from functools import partial

from django import forms
from django.db import transaction
from django.db.models import Max, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from dashboard.access.audit import record
from dashboard.judging.requests import judge_again
from dashboard.models import Attempt, CaseMove, Check, Mute, Repository
from dashboard.queue.locks import lock_repository
from opcheck.core.verdict import Move

USUAL_DAYS = 14
MOST_DAYS = 365


class MuteForm(forms.ModelForm[Mute]):
    def clean_pattern(self) -> str:
        from opcheck.suite import matching  # loads NumPy, which no other page needs

        typed: str = self.cleaned_data["pattern"]
        for pattern in dict.fromkeys((typed, typed.lower())):  # only a recorded API's name has capitals
            fits = partial(fnmatchcase, pat=pattern)
            if any(map(fits, self._reported_ids())) or any(matching(fits)):
                return pattern
        raise forms.ValidationError("No case's id matches this. `opcheck list` shows them.")

    def clean_expires_at(self) -> datetime:
        expires_at: datetime = self.cleaned_data["expires_at"]
        if expires_at <= timezone.now():
            raise forms.ValidationError("This is in the past. To end a mute now, delete it.")
        if "expires_at" in self.changed_data and (expires_at - timezone.now()).days > MOST_DAYS:
            raise forms.ValidationError(f"A mute lasts {MOST_DAYS} days at most, so that none is forgotten.")
        return expires_at

    def clean_variant(self) -> str:
        variant: str = self.cleaned_data["variant"].lower()
        repository = self._repository()
        if variant and repository and variant not in repository.config.variants:
            raise forms.ValidationError(
                f"{repository} has these variants: {', '.join(repository.config.variants)}."
            )
        return variant

    def _repository(self) -> Repository | None:
        return self.cleaned_data.get("repository") or getattr(self.instance, "repository", None)

    def _reported_ids(self) -> Iterator[str]:
        """The server knows the cases of an op file, and the fuzzer's, only from reports."""
        checks = Check.objects.filter(change__repository=self._repository()).order_by()
        yield from CaseMove.objects.filter(found_by__in=checks).values_list("case_id", flat=True).distinct()
        whole = checks.filter(keyword="", scope="")
        latest = whole.values("variant", "tier").annotate(latest=Max("head")).values("latest")
        for attempt in Attempt.objects.filter(pk__in=latest):
            yield from (case.id for case in attempt.report.cases) if attempt.report else ()


class NewMuteForm(MuteForm):
    """Its instance names the repository."""

    days = forms.IntegerField(
        min_value=1, max_value=MOST_DAYS, initial=USUAL_DAYS, label="Expires after (days)"
    )

    class Meta:
        model = Mute
        fields = ("pattern", "variant", "reason")
        labels = {"pattern": "Case"}
        widgets = {"reason": forms.Textarea({"rows": 3})}


@transaction.atomic
def mute(request: HttpRequest, form: NewMuteForm) -> Mute:
    """`form` is valid. A mute of the same cases that is in force is renewed, and never shortened."""
    new = form.instance
    lock_repository(new.repository_id)
    new.muted_by = request.user.get_username()
    new.expires_at = timezone.now() + timedelta(days=form.cleaned_data["days"])
    if old := same_cases(new).order_by("expires_at").last():
        new.pk, new.expires_at = old.pk, max(old.expires_at, new.expires_at)
        if new.note == old.note:
            return old
    new.save()
    record(request, new, f"Muted until {new.expires_at:%Y-%m-%d} ({new.reason})")
    judge_affected([new], new.muted_by)
    return new


@transaction.atomic
def unmute(request: HttpRequest, ended: Mute) -> None:
    lock_repository(ended.repository_id)
    record(request, ended, "Unmuted")
    if ended.expires_at > timezone.now():
        same_cases(ended).delete()  # earlier releases stored one for each click
    ended.delete()
    judge_affected([ended], request.user.get_username())


def same_cases(mute: Mute) -> QuerySet[Mute]:
    """The other mutes in force with its pattern and variant."""
    return _others_in_force(mute).filter(pattern=mute.pattern, variant=mute.variant)


def overlapping(mute: Mute) -> list[Mute]:
    """The other mutes in force that cover its cases, or that it covers."""
    return [
        other
        for other in _others_in_force(mute)
        if (other.variant == mute.variant or "" in (other.variant, mute.variant))
        and (fnmatchcase(mute.pattern, other.pattern) or fnmatchcase(other.pattern, mute.pattern))
    ]


def _others_in_force(mute: Mute) -> QuerySet[Mute]:
    return mute.repository.mutes.filter(expires_at__gt=timezone.now()).exclude(pk=mute.pk)


def judge_affected(mutes: Iterable[Mute], asked_by: str) -> None:
    affected = set()
    for each in mutes:
        moves = CaseMove.objects.filter(
            found_by__change__repository=each.repository, move__in=[Move.REGRESSED, Move.MUTED]
        )
        affected |= {
            pk for pk, case in moves.values_list("found_by", "case_id") if fnmatchcase(case, each.pattern)
        }
    judge_again(Check.objects.filter(pk__in=affected), asked_by)
