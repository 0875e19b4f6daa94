import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('dashboard', '0006_touched_ops'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='fuzz_seconds',
            field=models.PositiveIntegerField(db_default=0, default=0, help_text='Set where the run draws its cases, and reports only the finds.'),
        ),
        migrations.CreateModel(
            name='Find',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('case_id', models.CharField(max_length=200)),
                ('active', models.BooleanField(default=True, help_text='Unticked, it is not run, and its cause is not found again while it fails.')),
                ('variant', models.CharField(help_text='Where it was found. It runs on all.', max_length=32)),
                ('message', models.TextField(blank=True)),
                ('found_at', models.DateTimeField(auto_now_add=True)),
                ('repository', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='finds', to='dashboard.repository')),
                ('run', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='dashboard.run')),
            ],
            options={
                'verbose_name': 'fuzz find',
                'ordering': ('id',),
                'constraints': [models.UniqueConstraint(fields=('repository', 'case_id'), name='one_find_per_case')],
            },
        ),
    ]
