from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F, Q


def ask_again(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Fills the inbox. Not where that could start a comment on a pull request to which nothing happened."""
    quiet = Q(comment_id__isnull=False) | Q(link__live=False)
    conversations = apps.get_model("bot", "Conversation").objects.using(schema_editor.connection.alias)
    conversations.filter(quiet, pull__state="open").update(asked=F("asked") + 1, refresh_asked=F("asked") + 1)


class Migration(migrations.Migration):
    dependencies = [("bot", "0002_reviews")]

    operations = [migrations.RunPython(ask_again, migrations.RunPython.noop, elidable=True)]
