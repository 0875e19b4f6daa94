from typing import Any

from django.db import migrations, models


def mark_narrowed(apps: Any, _: Any) -> None:
    """Readings of some ops only were taken for whole ones."""
    apps.get_model("insights", "Reading").objects.exclude(of__only_ops=[]).update(narrowed=True)


class Migration(migrations.Migration):
    dependencies = [("insights", "0003_baselines")]

    operations = [
        migrations.AddField(
            model_name="reading",
            name="inherited",
            field=models.TextField(
                blank=True, db_default="", help_text="The ops that ran an extended target's code, a line each."
            ),
        ),
        migrations.RunPython(mark_narrowed, migrations.RunPython.noop),
    ]
