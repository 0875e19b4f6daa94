"""Having what is untraced traced for a request."""

from django.http import HttpRequest

from dashboard.lineage.archive import StoredArchive
from dashboard.lineage.updating import catch_up, is_behind
from dashboard.models import Repository
from dashboard.on_demand.asking import have_done


def have_traced(request: HttpRequest, archive: StoredArchive, *change_ids: int, wait: bool = True) -> None:
    """Raises NotReady."""
    if is_behind(archive, change_ids):
        have_done(request, trace_changes, archive.repository.pk, change_ids, wait=wait)


def trace_changes(repository_id: int, change_ids: list[int]) -> None:
    catch_up(StoredArchive(Repository.objects.get(pk=repository_id)), change_ids)
