from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('dashboard', '0012_precise_rules'),
    ]

    operations = [
        migrations.AddField(
            model_name='repository',
            name='public_on_purpose',
            field=models.BooleanField(db_default=False, default=False, editable=False, help_text='An admin has undone “private”.'),
        ),
    ]
