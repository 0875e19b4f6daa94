import io
import shutil
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.db.models import F

from dashboard.ingest.updating import ingest
from dashboard.models import Change, Repository
from dashboard.splits import drawing, views
from dashboard.splits.models import Split
from tests.changes.split.stacks import applied

HUGE = {f"ops/算子{n}.py": f'def op{n}(x):\n    return "<script>{n}"\n' for n in range(4)} | {
    b"caf\xe9<b>.txt": b"caf\xe9\r\n"
}


@pytest.fixture
def repository(repo):
    repo.commit("Start", {"README": "x\n"})
    repo.commit("Old and huge (#1)", HUGE)
    repository = Repository(name="project", source=str(repo.path), overrides="[split]\nfiles = 3")
    ingest(repository, None)
    return repository


def change(number):
    return Change.objects.get(pull_request__number=number)


@pytest.fixture
def url(repository, client):
    client.get(change(1).get_absolute_url())
    return Split.objects.get().get_absolute_url()


def test_a_new_change_over_the_limit_is_split_unasked(repo, repository):
    repo.commit("Small (#2)", {"README": "y\n"})
    repo.commit("Huge (#3)", {f"new{n}.py": f"x{n} = 1\n" for n in range(3)})
    ingest(repository, None)
    assert [(each.change, each.state) for each in Split.objects.all()] == [(change(3), "done")]


def test_old_history_is_split_when_its_page_is_first_opened(repository, client):
    assert not Split.objects.exists()
    assert "Review it in parts" in client.get(change(1).get_absolute_url()).text
    assert (
        f"splits into {Split.objects.get().parts.count()} parts"
        in client.get(change(1).get_absolute_url()).text
    )


def test_the_page_shows_every_part_and_no_diff(client, url, django_assert_num_queries):
    with django_assert_num_queries(4):
        page = client.get(url).text
    assert page.count('class="card part"') == Split.objects.get().parts.count() > 1
    assert "not proven to build alone" in page
    assert "caf\\xe9&lt;b&gt;.txt" in page
    assert "&lt;script&gt;" not in page


def test_diffs_are_highlighted_and_stay_text(client, url):
    numbers = Split.objects.get().parts.values_list("number", flat=True)
    diffs = "".join(client.get(f"{url}{number}/", headers={"HX-Request": "true"}).text for number in numbers)
    assert '<span class="k">def</span>' in diffs
    assert "&lt;script&gt;3" in diffs
    assert "caf\\xe9␍" in diffs
    assert "<script" not in diffs
    assert "<b>" not in diffs


def test_a_long_diff_comes_in_pages(client, url, monkeypatch):
    monkeypatch.setattr(views, "ROWS_A_PAGE", 2)
    assert "?page=2" in client.get(f"{url}1/").text
    assert 'data-row="added"' in client.get(f"{url}1/?page=2").text


def test_the_downloads_rebuild_the_change(client, url, repo):
    archive = ZipFile(io.BytesIO(client.get(f"{url}patches.zip").getvalue()))
    patches = [archive.read(name) for name in sorted(archive.namelist())]
    assert applied(repo, "HEAD^", patches) == repo.git("rev-parse", "HEAD^{tree}")
    assert client.get(f"{url}1.patch").content == patches[0]


@pytest.mark.parametrize("tail", ["", "1/", "1.patch", "patches.zip"])
def test_a_private_repository_needs_a_login(client, admin_client, url, tail):
    Repository.objects.update(private=True)
    assert client.get(url + tail).status_code == 404
    assert admin_client.get(url + tail).status_code == 200


def test_new_limits_bring_a_new_split(client, url):
    Repository.objects.update(overrides="[split]\nfiles = 2")
    client.get(url)
    assert [len(part.files) for part in Split.objects.get().parts.all()] == [1] * len(HUGE)


def test_a_failure_is_shown_and_tried_again_later(client, repository, repo, tmp_path):
    shutil.move(repo.path, tmp_path / "away")
    client.get(change(1).get_absolute_url())
    url = Split.objects.get().get_absolute_url()
    shutil.move(tmp_path / "away", repo.path)
    page = client.get(url).text
    assert ("It could not be split" in page, "no such path" in page) == (True, False)
    Split.objects.update(asked_at=F("asked_at") - timedelta(hours=1))
    client.get(url)
    assert Split.objects.get().state == "done"


def test_a_bundle_links_to_the_pull_requests_that_are_known(client, repo, repository):
    repo.git("checkout", "-b", "release")
    repo.commit("Again (#1)", {"a": "1\n", "b": "2\n"})
    repo.commit("Elsewhere (#77)", {"c": "3\n"})
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "release", "-m", "Merge pull request #5 from a/release")
    ingest(repository, "main")
    page = client.get(change(5).split.get_absolute_url()).text
    assert "of 2 pull requests" in page
    assert "/r/project/pull/1/" in page
    assert "/r/project/pull/77/" not in page


def test_the_graph_leaves_out_what_follows_from_the_rest():
    assert set(drawing.direct({1: [], 2: [1], 3: [1, 2], 4: [1]})) == {(1, 2), (2, 3), (1, 4)}


def test_the_map_gives_each_part_its_share():
    sizes = [500, 1, 30, 30, 900, 7]
    areas = [box.width * box.height for box in drawing.treemap(sizes)]
    assert areas == pytest.approx([10_000 * size / sum(sizes) for size in sizes])
