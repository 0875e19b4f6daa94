from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('triage', '0003_dismissed_head'),
    ]

    operations = [
        migrations.AddField(
            model_name='standing',
            name='undecided',
            field=models.BooleanField(db_default=False, default=False, help_text='Whether it conflicts.'),
        ),
        migrations.AlterField(
            model_name='standing',
            name='reason',
            field=models.CharField(blank=True, choices=[('ready', 'ready'), ('unchecked', 'unchecked'), ('untrusted', 'untrusted'), ('stale_approval', 'stale approval'), ('review_again', 'review again'), ('gate', 'gate'), ('more_reviews', 'more reviews'), ('unreviewed', 'unreviewed'), ('broken_base', 'broken base'), ('no_result', 'no result'), ('undecided', 'undecided'), ('running', 'running'), ('regression', 'regression'), ('lacks_fix', 'lacks fix'), ('failing', 'failing'), ('changes_requested', 'changes requested'), ('conflicts', 'conflicts'), ('unanswered', 'unanswered'), ('unsigned', 'unsigned'), ('draft', 'draft')], max_length=20),
        ),
    ]
