import re
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.mark.thorough
def test_a_form_that_arrives_side_by_side_is_carried_out_once(opwatch):
    browser = opwatch.serve("--no-runners")
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/account/").text)[1]

    def send(_):
        return browser.submit("/account/", name="nightly", csrfmiddlewaretoken=token)

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(send, range(6)))

    assert [reply.status_code for reply in replies] == [200] * 6
    assert sum("Bearer opw_" in reply.text for reply in replies) == 1
    assert opwatch.query("SELECT name FROM access_apitoken") == [("nightly",)]
