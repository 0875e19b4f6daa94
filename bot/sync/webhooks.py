"""Taking in a webhook: check its signature, store it, answer."""

import hashlib
import hmac
import zlib

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from bot import tasks
from bot.github import credentials
from bot.models import Delivery
from bot.sync import deliveries

SIZE_LIMIT = 25 << 20  # GitHub's own


@csrf_exempt
@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    body = request.read(SIZE_LIMIT + 1)
    if len(body) > SIZE_LIMIT:
        return HttpResponse("Larger than 25 MiB.\n", status=413, content_type="text/plain")
    signature = request.headers.get("X-Hub-Signature-256", "").encode()
    digests = (hmac.digest(secret.encode(), body, "sha256") for secret in credentials.webhook_secrets())
    if not any(hmac.compare_digest(f"sha256={each.hex()}".encode(), signature) for each in digests):
        return HttpResponse("The signature does not match.\n", status=403, content_type="text/plain")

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
