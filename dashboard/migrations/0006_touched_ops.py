from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('dashboard', '0005_reuse_by_op'),
    ]

    operations = [
        migrations.AddField(
            model_name='check',
            name='touched',
            field=models.JSONField(blank=True, db_default=[], default=list, help_text='The touched ops, from which its own are chosen.'),
        ),
    ]
