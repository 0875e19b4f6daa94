from django.apps import apps as installed
from django.apps.registry import Apps
from django.contrib.auth.management import create_permissions
from django.db import migrations


def create_groups(apps: Apps, schema_editor: object) -> None:
    create_permissions(installed.get_app_config("triage"), verbosity=0, apps=apps)
    group, new = apps.get_model("auth", "Group").objects.get_or_create(name="Triage")
    if new:
        permissions = apps.get_model("auth", "Permission").objects
        group.permissions.add(permissions.get(content_type__app_label="triage", codename="triage"))


class Migration(migrations.Migration):
    dependencies = [("access", "0002_groups"), ("triage", "0001_initial")]
    operations = [migrations.RunPython(create_groups, migrations.RunPython.noop)]
