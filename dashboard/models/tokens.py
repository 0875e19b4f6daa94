import hashlib
import secrets
from typing import Self

from django.db import models

from dashboard.models.repositories import Repository


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class TokenHolder(models.Model):
    token_digest = models.CharField(max_length=64, blank=True, db_index=True, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def with_token(cls, token: str) -> Self | None:
        return cls._default_manager.filter(token_digest=digest_of(token)).first()

    def issue_token(self) -> str:
        """Replaces the last one. Only a digest is kept, so the token can be shown this once."""
        token = f"opw_{secrets.token_urlsafe(32)}"
        self.token_digest = digest_of(token)
        self.save(update_fields=["token_digest"])
        return token


class UploadToken(TokenHolder):
    """Lets a CI job upload reports for one repository."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="upload_tokens")
    name = models.CharField(max_length=100, help_text="Shown as who asked for its runs.")

    def __str__(self) -> str:
        return self.name
