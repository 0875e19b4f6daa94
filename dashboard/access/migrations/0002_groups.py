"""Groups to start from. They are made once, and are the admin's to change or delete."""

from django.apps import apps as installed
from django.apps.registry import Apps
from django.contrib.auth.management import create_permissions
from django.db import migrations


def every(model: str) -> list[str]:
    return [f"{verb}_{model}" for verb in ("view", "add", "change", "delete")]


GROUPS = {
    "Rerun": ["rerun", "view_change", "view_check", "view_run", "view_attempt", "view_bisection"],
    "Mute": every("mute"),
    "Settings": [*every("repository"), *every("branch"), *every("link"), *every("uploadtoken")],
    "Runners": every("runner"),
}
APPS = ("bot", "dashboard")


def create_groups(apps: Apps, schema_editor: object) -> None:
    for label in APPS:  # Django would only do so after the last migration
        create_permissions(installed.get_app_config(label), verbosity=0, apps=apps)
    permissions = apps.get_model("auth", "Permission").objects.filter(content_type__app_label__in=APPS)
    for name, codenames in GROUPS.items():
        group, new = apps.get_model("auth", "Group").objects.get_or_create(name=name)
        if new:
            group.permissions.set(permissions.filter(codename__in=codenames))


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0001_initial"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("bot", "0001_initial"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("dashboard", "0003_batches_and_bisections"),
    ]
    operations = [migrations.RunPython(create_groups, migrations.RunPython.noop)]
