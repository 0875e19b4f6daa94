import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('dashboard', '0008_results_changed'),
    ]

    operations = [
        migrations.CreateModel(
            name='NewApis',
            fields=[
                ('apis', models.JSONField(default=list)),
                ('packed_calls', models.BinaryField()),
                ('run', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='new_apis', serialize=False, to='dashboard.run')),
                ('packed_report', models.BinaryField(default=b'')),
                ('problem', models.TextField(blank=True)),
            ],
            options={
                'verbose_name_plural': 'new APIs',
            },
        ),
        migrations.AddField(
            model_name='change',
            name='results_changed',
            field=models.BooleanField(db_default=False, default=False, help_text='In any of its checks.'),
        ),
        migrations.AddField(
            model_name='repository',
            name='records_by_default',
            field=models.BooleanField(db_default=False, default=True, editable=False, help_text='It was added by a release that records calls.'),
        ),
        migrations.AddField(
            model_name='run',
            name='records',
            field=models.CharField(blank=True, db_default='', db_index=True, help_text='Set where it records calls: from what.', max_length=10),
        ),
        migrations.AlterField(
            model_name='repository',
            name='ops_file',
            field=models.TextField(blank=True, db_default='', default='', help_text='Python. Your own ops, in a list named OPS.', verbose_name='op file'),
        ),
        migrations.CreateModel(
            name='Recording',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('apis', models.JSONField(default=list)),
                ('packed_calls', models.BinaryField()),
                ('target', models.CharField(blank=True, help_text="Empty for the repository's adapter.", max_length=32)),
                ('digest', models.CharField(max_length=64)),
                ('examples', models.JSONField(default=list, help_text='The names of all that were run.')),
                ('left_out', models.JSONField(default=dict, help_text='By example or API, why it gave no call.')),
                ('recorded_at', models.DateTimeField(auto_now_add=True)),
                ('repository', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='recordings', to='dashboard.repository')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='recordings', to='dashboard.run')),
            ],
            options={
                'ordering': ('id',),
            },
        ),
    ]
