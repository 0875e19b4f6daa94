from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F, Q


def make_room(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A rank is a place in the order of reasons, which gains "undecided" at 11 and "unchecked" at 2."""
    standings = apps.get_model("triage", "Standing").objects.using(schema_editor.connection.alias)
    for first_moved in (10, 2):
        standings.filter(rank__gte=first_moved).update(rank=F("rank") + 1)
    not_run = Q(pull__current=None) | Q(pull__current__verdict="not_run")
    standings.filter(not_run, reason="ready").update(reason="unchecked", rank=2)


class Migration(migrations.Migration):
    dependencies = [("triage", "0004_stacks_and_queues")]

    operations = [migrations.RunPython(make_room, migrations.RunPython.noop, elidable=True)]
