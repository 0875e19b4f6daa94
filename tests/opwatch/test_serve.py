"""`opwatch serve` and `opwatch runner` as separate processes, driven over HTTP as a browser would."""

import re
import shutil
import signal
import socket

from tests import toy

QUICK = {"OPWATCH_FETCH_SECONDS": "1", "OPWATCH_SWEEP_SECONDS": "0.5"}


def verdict_on(browser, url):
    page = browser.get(url)
    return re.search(r'class="badge" data-state="(\w+)"', page.text)[1] if page.is_success else None


def token_for(browser, name):
    return re.search(r"TOKEN=(\S+)", browser.submit("/admin/dashboard/runner/add/", name=name).text)[1]


def refuses_connections(url):
    with socket.socket() as probe:
        return probe.connect_ex((url.host, url.port)) != 0


def test_the_first_start_shows_the_samples_regressions(opwatch):
    shutil.rmtree(opwatch.folder / "home")
    browser = opwatch.serve("--sample")
    pending = (
        "SELECT 1 FROM dashboard_change WHERE verdict = 'pending' "
        "UNION SELECT 1 FROM splits_proof WHERE state = 'pending' "
        "UNION SELECT 1 FROM splits_trace WHERE state = 'pending'"
    )
    toy.wait_for(lambda: not opwatch.query(pending), 900, pause=2)

    page = browser.get("/r/sample/").text
    assert "This is a sample" in page
    counts = [page.count(f'data-state="{each}"') for each in ("regression", "fixed", "inconclusive")]
    assert counts == [3, 2, 0]
    assert "but no case reached <code>fused_moe</code>" in browser.get("/r/sample/pull/12/").text
    states = [verdict_on(browser, f"/r/sample/pull/{number}/") for number in range(15, 21)]
    assert states == ["regression", "regression", "fixed", "unreached", "unchanged", "unchanged"]
    comment = browser.get("/r/sample/pull/15/").text.partition('id="bot-comment"')[2]
    assert "each proven to work" in comment
    assert re.search(r"Part \d+ of \d+ breaks <code>group_norm</code>", comment)
    assert browser.get("/healthz").text == "ok\n"
    assert browser.get("/static/dashboard/opwatch.css").is_success

    opwatch.processes[0].kill()
    toy.wait_for(lambda: refuses_connections(browser.base_url))


def test_a_merge_is_judged_unasked_and_an_admins_rerun_changes_the_page(opwatch, repo, tmp_path):
    repo.commit("Start", {"toy.py": toy.source()})
    opwatch.ingest_toy(repo)
    browser = opwatch.serve(**QUICK)
    mended = tmp_path / "mended"
    repo.commit(
        "Depend on the host (#1)", {"toy.py": toy.source(f"result += not os.path.exists('{mended}')")}
    )
    toy.wait_for(lambda: verdict_on(browser, "/r/project/pull/1/") == "regression", pause=0.5)

    mended.touch()
    [(change,)] = opwatch.query("SELECT id FROM dashboard_change WHERE verdict = 'regression'")
    browser.submit("/admin/dashboard/change/", action="rerun_failed", _selected_action=change)

    toy.wait_for(lambda: verdict_on(browser, "/r/project/pull/1/") == "unchanged", pause=0.5)
    page = browser.get("/r/project/pull/1/").text
    assert "Flaky" in page
    assert "for admin" in page


def test_a_runner_killed_in_a_run_loses_nothing(opwatch, repo, tmp_path):
    repo.commit("Start", {"toy.py": toy.source()})
    opwatch.ingest_toy(repo)
    browser = opwatch.serve("--no-runners", OPWATCH_LEASE_SECONDS="6", **QUICK)
    stuck = tmp_path / "stuck"
    hang = f"pathlib.Path('{stuck}').write_text(str(os.getpid())), time.sleep(999)"
    first_time = f"os.path.exists('{stuck}') or ({hang})"
    repo.commit("Break (#1)", {"toy.py": toy.source(f"{first_time}; {toy.WRONG}")})

    def attach(name):
        home = str(tmp_path / name)
        token = token_for(browser, name)
        return opwatch.start(
            "runner", "--url", browser.base_url, OPWATCH_RUNNER_TOKEN=token, OPWATCH_HOME=home
        )

    doomed = attach("doomed")
    framework = int(toy.wait_for(lambda: stuck.exists() and stuck.read_text()))
    doomed.send_signal(signal.SIGKILL)
    toy.wait_for(lambda: toy.is_gone(framework))
    heir = attach("heir")

    toy.wait_for(lambda: verdict_on(browser, "/r/project/pull/1/") == "regression", pause=0.5)
    assert opwatch.query("SELECT verdict FROM dashboard_check") == [("regression",)]
    assert ("lost",) in opwatch.query("SELECT state FROM dashboard_attempt")
    assert not (tmp_path / "heir" / "opwatch.sqlite3").exists()

    [(runner,)] = opwatch.query("SELECT id FROM dashboard_runner WHERE name = 'heir'")
    browser.submit("/admin/dashboard/runner/", action="revoke_token", _selected_action=runner)
    assert heir.wait(120) == 2
