from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("bot", "0003_read_open_pulls_again")]

    operations = [migrations.RemoveField(model_name="remark", name="edited")]
