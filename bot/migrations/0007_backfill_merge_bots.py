from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def backfill_again(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Where pull requests have landed that GitHub did not call merged."""
    alias = schema_editor.connection.alias
    pulls = apps.get_model("dashboard", "PullRequest").objects.using(alias)
    landed = pulls.filter(merge_sha="", changes__placements__isnull=False)
    links = apps.get_model("bot", "Link").objects.using(alias)
    links.filter(repository__in=landed.values("repository")).update(backfill_pages_done=0)


class Migration(migrations.Migration):
    dependencies = [("bot", "0006_stacks_and_queues"), ("dashboard", "0016_pulls_named_by_trailers")]

    operations = [migrations.RunPython(backfill_again, migrations.RunPython.noop, elidable=True)]
