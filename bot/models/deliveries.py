from django.db import models
from django.utils import timezone


class Delivery(models.Model):
    """A signed webhook, stored before it was answered."""

    guid = models.CharField(max_length=100, unique=True, help_text="A redelivery has the same.")
    event = models.CharField(max_length=100)
    received_at = models.DateTimeField(default=timezone.now)
    handled_at = models.DateTimeField(null=True, db_index=True)
    outcome = models.TextField(blank=True)
    form_encoded = models.BooleanField()
    packed_body = models.BinaryField()

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"{self.event} {self.guid}"
