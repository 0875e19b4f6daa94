"""Nothing that matters is off a phone's screen."""

import pytest

from dashboard.models import Change
from tests.dashboard.world import SUM

pytestmark = [pytest.mark.long, pytest.mark.thorough]


def test_a_long_word_widens_no_page_and_no_result_is_cut_off(visit):
    Change.objects.update(title="w" * 90)
    visitor = visit(viewport={"width": 360, "height": 700})
    for tail in ("coverage/", f"case/?id={SUM}", "compare/?base=v1.0"):
        visitor.page.goto(f"{visitor.site.url}/r/project/{tail}")
        assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360, tail
    visitor.sees("wrong", "#cases")
    assert visitor.page.locator("#cases .table").evaluate("each => each.scrollWidth <= each.clientWidth")
