from urllib.parse import quote

from django import template
from django.http import HttpRequest
from django.urls import reverse

from dashboard.access.returning import shown_page

register = template.Library()


@register.filter
def login_url(request: HttpRequest) -> str:
    return f"{reverse('login')}?next={quote(shown_page(request))}"
