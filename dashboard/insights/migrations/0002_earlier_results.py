"""Verdicts are copied here. Reports take longer to read, so the worker does that, newest first."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("insights", "0001_initial")]

    operations = [
        migrations.RunSQL(
            [
                "INSERT INTO insights_placedverdict (placement_id, branch_id, position, verdict)"
                " SELECT placement.id, placement.branch_id, placement.position, change.verdict"
                " FROM dashboard_placement placement JOIN dashboard_change change ON change.id = placement.change_id"
                " WHERE change.verdict <> 'not_run'",
                "INSERT INTO insights_unread (change_id) SELECT DISTINCT change_id FROM dashboard_check",
            ],
            ["DELETE FROM insights_placedverdict", "DELETE FROM insights_unread"],
        )
    ]
