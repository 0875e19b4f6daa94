from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('dashboard', '0016_pulls_named_by_trailers'),
    ]

    operations = [
        migrations.AddField(
            model_name='attempt',
            name='packed_outline',
            field=models.BinaryField(help_text='Of the report. An earlier release wrote none.', null=True),
        ),
    ]
