"""The API's whole replies, a page at a time."""

import pytest

from tests.dashboard.world import CASES


@pytest.mark.thorough
def test_the_pages_of_a_reply_add_up_to_the_whole(client, world):
    world.merge(dict.fromkeys(CASES, "wrong"))
    world.repo.git("tag", "before", "HEAD~")
    world.runner.work()
    for pattern in ("a/*", "b/*"):
        world.repository.mutes.create(pattern=pattern, reason="Known", expires_at="2999-01-01T00:00Z")
    lists = {
        "overview?": lambda reply: reply["health"]["incidents"][0]["cases"],
        "ops?": lambda reply: reply["ops"],
        "compare?base=before": lambda reply: reply["cases"],
        "flaky?": lambda reply: reply["mutes"],
    }
    for tail, items in lists.items():
        whole = client.get(address := f"/api/v1/repositories/project/{tail}")
        pages = [client.get(f"{address}&limit=1")]
        while link := pages[-1].get("Link"):
            pages.append(client.get(link.removeprefix("<").removesuffix('>; rel="next"')))
        assert (len(pages) > 1, "Link" in whole, pages[0].json().keys()) == (True, False, whole.json().keys())
        assert [items(page.json()) for page in pages] == [[each] for each in items(whole.json())]
