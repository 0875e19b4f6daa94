import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("bot", "0007_backfill_merge_bots"),
    ]

    operations = [
        migrations.CreateModel(
            name="PublishingProblem",
            fields=[
                (
                    "order",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="publishing_problem",
                        serialize=False,
                        to="bot.order",
                    ),
                ),
                ("text", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="link",
            name="publishes_stacks",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Let “/opwatch split publish” push branches under opwatch/split/ and open draft PRs. Grant the App “contents: write” on GitHub first.",
            ),
        ),
        migrations.CreateModel(
            name="PublishedPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slot",
                    models.PositiveIntegerField(
                        help_text="It names the branch, and stays when parts are reordered."
                    ),
                ),
                (
                    "place",
                    models.PositiveIntegerField(
                        help_text="In the stack, from 1. Empty once it has left.", null=True
                    ),
                ),
                ("key", models.CharField(help_text="Of the part's diff.", max_length=64)),
                ("title", models.TextField()),
                ("paths", models.JSONField(default=list)),
                (
                    "pushed",
                    models.JSONField(
                        default=list, help_text="Every commit that Opwatch may have put on the branch."
                    ),
                ),
                ("number", models.PositiveIntegerField(help_text="Of its pull request.", null=True)),
                ("merged", models.BooleanField(default=False)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="published",
                        to="bot.conversation",
                    ),
                ),
            ],
            options={
                "ordering": ("place", "slot"),
                "constraints": [
                    models.UniqueConstraint(fields=("conversation", "slot"), name="one_part_per_slot")
                ],
            },
        ),
    ]
