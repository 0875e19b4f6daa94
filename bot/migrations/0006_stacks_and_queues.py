import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('bot', '0005_going_live'),
        ('dashboard', '0015_stacks_and_queues'),
    ]

    operations = [
        migrations.AddField(
            model_name='conversation',
            name='ci_due_at',
            field=models.DateTimeField(db_index=True, help_text='Their place in line to be read.', null=True),
        ),
        migrations.AddField(
            model_name='conversation',
            name='ci_moved_at',
            field=models.DateTimeField(help_text='When a reading of them last found news.', null=True),
        ),
        migrations.AddField(
            model_name='conversation',
            name='mergeable_asks',
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name='conversation',
            name='mergeable_due_at',
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name='conversation',
            name='mergeable_sha',
            field=models.CharField(blank=True, db_default='', help_text='The last head with a known mergeability.', max_length=64),
        ),
        migrations.AddField(
            model_name='conversation',
            name='pull_etag',
            field=models.TextField(blank=True, db_default='', help_text="As the poll's rotation last read it."),
        ),
        migrations.CreateModel(
            name='MergeGroup',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('head_sha', models.CharField(max_length=64)),
                ('base_branch', models.TextField()),
                ('noted_at', models.DateTimeField(default=django.utils.timezone.now, help_text='When it came, or left.')),
                ('gone', models.BooleanField(default=False, help_text='It has left the queue.')),
                ('done', models.BooleanField(default=False, help_text='Nothing more is run or written for it.')),
                ('check_digest', models.CharField(blank=True, max_length=64)),
                ('open_check_run', models.JSONField(help_text='[sha, id] of one that is not completed.', null=True)),
                ('change', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='dashboard.change')),
                ('conversation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='merge_groups', to='bot.conversation')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('conversation', 'head_sha'), name='one_merge_group_per_commit')],
            },
        ),
        migrations.CreateModel(
            name='Spending',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('purpose', models.CharField(max_length=20)),
                ('repaid_at', models.DateTimeField(default=django.utils.timezone.now, help_text='When the allowance is whole again.')),
                ('link', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='bot.link')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('link', 'purpose'), name='one_spending_per_purpose')],
            },
        ),
    ]
