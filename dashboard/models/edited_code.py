from django.db import models

from dashboard.models.history import Change


class EditedCode(models.Model):
    """Made when a runner that traces first takes the change's head. `dashboard.exercised` has the forms."""

    change = models.OneToOneField(Change, models.CASCADE, primary_key=True, related_name="edited_code")
    plan = models.JSONField(help_text="Its edited lines, and the probes that show them run.")
    kernels = models.JSONField(null=True, help_text="By compiled file. Empty until those are scanned.")
    outcome = models.JSONField(null=True, help_text="What its cases reached. Empty until it is judged.")

    def __str__(self) -> str:
        return f"Code edited by {self.change}"
