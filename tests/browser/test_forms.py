import time

import pytest

from dashboard.access.models import ApiToken

pytestmark = pytest.mark.thorough


@pytest.fixture
def scene(world):
    return world


def test_a_double_click_shows_its_token_and_a_reload_makes_no_other(visit):
    admin = visit()
    admin.page.goto(f"{admin.site.url}/account/")
    admin.page.get_by_label("Name").fill("nightly")
    with admin.site.turn:  # the server is slow, so both clicks come before its answer
        admin.page.evaluate("""async () => {
            const button = document.querySelector("button.primary");
            button.click();
            setTimeout(() => button.click(), 100);
        }""")
        time.sleep(0.5)
    admin.sees("Authorization: Bearer opw_")

    admin.page.reload()
    admin.sees("sent already")
    with admin.site.turn:
        assert ApiToken.objects.count() == 1


def test_a_button_pressed_after_the_session_lapsed_leads_back_to_its_change(visit, world):
    admin = visit()
    change = f"{admin.site.url}{world.repository.changes.get().get_absolute_url()}"
    admin.page.goto(change)
    admin.page.context.clear_cookies(name="sessionid")
    admin.click("Run", role="button")
    admin.sees("Not allowed")
    admin.click("Log in")
    admin.page.get_by_label("Username").fill("admin")
    admin.page.get_by_label("Password").fill("password")
    admin.click("Log in", role="button")
    admin.page.wait_for_url(change)
    admin.sees("Not run")
