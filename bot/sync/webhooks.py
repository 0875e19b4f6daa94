"""Taking in a webhook: check its signature, store it, answer."""

import hashlib
import hmac
import zlib
from collections.abc import Iterable
from functools import partial

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from bot import tasks
from bot.github import credentials
from bot.models import Delivery
from bot.sync import deliveries
from dashboard.access.bodies import size_of

SIZE_LIMIT = 25 << 20  # GitHub's own
_PIECE = 64 << 10


@csrf_exempt
@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    if size_of(request) > SIZE_LIMIT:
        return HttpResponse("Larger than 25 MiB.\n", status=413, content_type="text/plain")
    pieces = list(iter(partial(request.read, _PIECE), b""))  # one large read would copy the body twice
    if not _is_signed(pieces, request.headers.get("X-Hub-Signature-256", "")):
        return HttpResponse("The signature does not match.\n", status=403, content_type="text/plain")

    body = b"".join(pieces)
    delivery, _ = Delivery.objects.get_or_create(
        guid=request.headers.get("X-GitHub-Delivery", "")[:100] or hashlib.sha256(body).hexdigest(),
        defaults={
            "event": request.headers.get("X-GitHub-Event", "")[:100],
            "form_encoded": request.content_type == "application/x-www-form-urlencoded",
            "packed_body": zlib.compress(body, 1),
        },
    )
    if not deliveries.is_in_a_burst(delivery):
        transaction.on_commit(lambda: tasks.handle_delivery.delay(delivery.pk), robust=True)
    return HttpResponse(status=202)


def _is_signed(pieces: Iterable[bytes], signature: str) -> bool:
    digests = [hmac.new(secret.encode(), digestmod="sha256") for secret in credentials.webhook_secrets()]
    for piece in pieces:
        for digest in digests:
            digest.update(piece)
    return any(
        hmac.compare_digest(f"sha256={each.hexdigest()}".encode(), signature.encode()) for each in digests
    )
