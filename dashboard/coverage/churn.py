"""How often each op changes."""

from collections import Counter

from django.db.models import Count

from dashboard.coverage.models import TouchedOp
from dashboard.insights.queries.points import Point

RECENT_CHANGES = 5000


def changes_by_op(point: Point) -> Counter[str]:
    """Among the branch's latest changes up to the point, as far as they have been read."""
    if point.place is None:
        return Counter()
    last = point.place.position
    recent = point.place.branch.placements.filter(position__range=(last - RECENT_CHANGES + 1, last))
    touched = TouchedOp.objects.filter(assessment__in=recent.values("change")).order_by()
    return Counter(dict(touched.values_list("op").annotate(Count("pk"))))
