import pytest

from tests import toy


@pytest.mark.thorough
def test_the_site_outlives_its_runners_token(opwatch, capfd):
    browser = opwatch.serve(OPWATCH_LEASE_SECONDS="3")
    [(runner,)] = opwatch.query("SELECT id FROM dashboard_runner WHERE name = 'local-cpu'")
    browser.submit("/admin/dashboard/runner/", action="revoke_token", _selected_action=runner)

    toy.wait_for(lambda: "local-cpu has lost its token" in capfd.readouterr().err, pause=1)
    assert opwatch.processes[0].poll() is None
    assert browser.get("/runners/").is_success
