from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('insights', '0007_words_of_co_authors'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='reading',
            index=models.Index(fields=['lane', 'position', 'inferred', 'baseline', 'narrowed', 'imports', 'recheck', 'of', 'cases', 'timed', 'failing'], name='readings_at_a_glance'),
        ),
    ]
