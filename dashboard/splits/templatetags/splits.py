from django import template

from dashboard.models import Change
from dashboard.splits.asking import is_huge, limits_of
from dashboard.splits.models import Split
from dashboard.splits.tasks import split_soon

register = template.Library()


@register.simple_tag
def split_if_huge(change: Change) -> Split | None:
    """Old history is split here, the first time that somebody looks."""
    if not is_huge(change, limits_of(change.repository)):
        return None
    return split_soon(change.repository, [change])[0]


@register.filter
def hue(topic: int) -> int:
    """Steps of the golden angle keep neighbouring topics far apart, however many there are."""
    return round(250 + 137.5 * topic) % 360
