from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('dashboard', '0004_model_tier'),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name='check',
            name='one_check_per_question',
        ),
        migrations.AddField(
            model_name='attempt',
            name='packed_index',
            field=models.BinaryField(help_text='Of the report. An earlier release wrote none.', null=True),
        ),
        migrations.AddField(
            model_name='check',
            name='rerunning',
            field=models.BooleanField(db_default=False, default=False, help_text='Until it is judged, its runs reuse no results.'),
        ),
        migrations.AddField(
            model_name='check',
            name='scope',
            field=models.CharField(blank=True, db_default='', help_text='Empty where the settings choose its ops.', max_length=16),
        ),
        migrations.AddField(
            model_name='opsummary',
            name='digest',
            field=models.CharField(blank=True, db_default='', help_text="The op's, on its runner.", max_length=64),
        ),
        migrations.AddField(
            model_name='opsummary',
            name='inherited',
            field=models.BooleanField(db_default=False, default=False, help_text='It ran the code of the target that the adapter extends.'),
        ),
        migrations.AddField(
            model_name='repository',
            name='ops_file',
            field=models.TextField(blank=True, db_default='', help_text='Python. Your own ops, in a list named OPS.', verbose_name='op file'),
        ),
        migrations.AddField(
            model_name='run',
            name='basis',
            field=models.CharField(blank=True, db_default='', db_index=True, help_text="Runs with the same can take the results of single ops from this one's.", max_length=64),
        ),
        migrations.AddField(
            model_name='setup',
            name='has_ops_file',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddConstraint(
            model_name='check',
            constraint=models.UniqueConstraint(fields=('change', 'variant', 'tier', 'keyword', 'scope'), name='one_check_per_question'),
        ),
    ]
