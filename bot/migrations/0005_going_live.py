from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('bot', '0004_remove_remark_edited'),
    ]

    operations = [
        migrations.AddField(
            model_name='link',
            name='catch_up_from',
            field=models.PositiveIntegerField(editable=False, help_text='Open pull requests up to this one are yet to be commented on.', null=True),
        ),
        migrations.AddField(
            model_name='link',
            name='inconclusive',
            field=models.CharField(choices=[('blocks', 'Blocks the merge, where the check is required'), ('passes', 'Is neutral, which passes a required check')], db_default='passes', default='blocks', max_length=10, verbose_name='an inconclusive run'),
        ),
    ]
