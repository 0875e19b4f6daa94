from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('dashboard', '0014_proving_priority'),
    ]

    operations = [
        migrations.AddField(
            model_name='change',
            name='in_merge_queue',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name='pullrequest',
            name='head_branch',
            field=models.TextField(blank=True, db_default='', help_text="Empty for a fork's."),
        ),
        migrations.AddField(
            model_name='pullrequest',
            name='stack',
            field=models.JSONField(db_default=[], default=list, help_text='While it is open in a stack, all their numbers, bottom first.'),
        ),
        migrations.AlterField(
            model_name='attempt',
            name='priority',
            field=models.PositiveSmallIntegerField(choices=[(5, 'Proving'), (10, 'Routine'), (15, 'Open Pull'), (17, 'Behind'), (20, 'Asked'), (30, 'Confirming'), (40, 'Merge Queue')]),
        ),
    ]
