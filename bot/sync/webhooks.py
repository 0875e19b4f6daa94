"""Taking in a webhook: check its signature, store it, answer."""

import hashlib
import hmac
import zlib

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from bot import tasks
from bot.models import Delivery
from bot.sync import deliveries

SIZE_LIMIT = 25 << 20  # GitHub's own


@csrf_exempt
@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    body = request.read(SIZE_LIMIT + 1)
    if len(body) > SIZE_LIMIT:
        return HttpResponse("Larger than 25 MiB.\n", status=413, content_type="text/plain")
    secret = settings.OPWATCH_GITHUB_WEBHOOK_SECRET.encode()
    expected = f"sha256={hmac.new(secret, body, hashlib.sha256).hexdigest()}"
    signature = request.headers.get("X-Hub-Signature-256", "")
    if not (secret and hmac.compare_digest(expected.encode(), signature.encode())):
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
