from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def sort_by_code_point(apps: object, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """As SQLite does. In a language's order, the words that begin alike are no one range."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute('ALTER TABLE insights_word ALTER COLUMN text TYPE varchar(40) COLLATE "C"')


class Migration(migrations.Migration):
    dependencies = [("insights", "0006_rechecks")]

    operations = [
        migrations.RunPython(sort_by_code_point, migrations.RunPython.noop),
        migrations.AddField("wordmark", "edition", models.PositiveSmallIntegerField(db_default=0, default=0)),
    ]
