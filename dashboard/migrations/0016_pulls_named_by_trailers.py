from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from changes.history import resolved_pull
from changes.sources import Source


def name_pulls(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Of the stored commits that a merge bot pushed with the number in a trailer alone."""
    changes, pulls = (
        apps.get_model("dashboard", name).objects.using(schema_editor.connection.alias)
        for name in ("Change", "PullRequest")
    )
    unnamed = changes.filter(pull_request=None, placements__isnull=False, head__body__contains="/pull/")
    for change in list(unnamed.select_related("repository", "head").distinct()):
        source = Source(change.repository.source)
        if number := resolved_pull(change.head.body, source.default_name if source.is_remote else ""):
            pull, _ = pulls.get_or_create(
                repository_id=change.repository_id, number=number, defaults={"title": change.title}
            )
            kind = "squash" if change.kind == "push" else change.kind
            changes.filter(pk=change.pk).update(pull_request=pull, kind=kind)


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0015_stacks_and_queues")]

    operations = [migrations.RunPython(name_pulls, migrations.RunPython.noop, elidable=True)]
