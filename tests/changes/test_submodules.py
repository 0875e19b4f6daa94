"""A tree's files with those of its submodules, and the places that may be read for them."""

import http.server
import threading
from functools import partial

import pytest

from changes import trees
from changes.git import Git, GitError
from changes.submodules import Allowed, Unavailable
from runner.checkout import check_out, open_store
from tests.repos import Repo

LOCAL = ("-c", "protocol.file.allow=always")


@pytest.fixture
def library(tmp_path):
    made = Repo.create(tmp_path / "public" / "library")
    made.commit("Start", {"库.py": "1"})
    return made


def link(repo, commit, address, path="vendor"):
    """As a pull request can: the clone never sees the submodule."""
    (repo.path / ".gitmodules").write_text(f'[submodule "../../x"]\r\npath = {path}\r\nurl = {address}\r\n')
    repo.git("add", ".gitmodules")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    repo.git("commit", "--message", "Link")


def checked_out(repo, tmp_path, *places):
    git, tree = Git.open(repo.path), repo.git("rev-parse", "HEAD^{tree}")
    allowed = Allowed(list(map(str, places)), str(repo.path), tmp_path / "mirrors")
    files, into = trees.files_of(git, tree, allowed), tmp_path / "checkout"
    fetch = partial(trees.pack_blobs, git, tree, allowed=allowed)
    assert check_out(open_store(tmp_path, tree), files.listing, fetch, into) == []
    return sorted(str(path.relative_to(into)) for path in into.rglob("*.py")), files.lacking


def test_what_the_clone_holds_is_used_at_any_depth(library, tmp_path):
    middle = Repo.create(tmp_path / "middle")
    middle.git(*LOCAL, "submodule", "add", str(library.path), "deep/er")
    middle.commit("Start", {"middle.py": "2"})
    repo = Repo.create(tmp_path / 'a:"b')
    repo.git(*LOCAL, "submodule", "add", str(middle.path), "third party/m")
    repo.git(*LOCAL, "submodule", "update", "--init", "--recursive")
    Repo.create(repo.path / "in-place").commit("Start", {"own.py": "3"})
    repo.commit("Start")
    repo.git("submodule", "deinit", "--force", "third party/m")

    paths = ["in-place/own.py", "third party/m/deep/er/库.py", "third party/m/middle.py"]
    assert checked_out(repo, tmp_path) == (paths, [])


def test_a_folder_that_the_admin_allows_is_read(repo, library, tmp_path):
    link(repo, library.head, "../public/library")
    assert checked_out(repo, tmp_path, tmp_path / "public") == (["vendor/库.py"], [])


@pytest.mark.parametrize(
    "address", ["{0}/public/library", "file://{0}/pub/../public/library", "{0}/pub/link", "../public/library"]
)
def test_no_other_folder_is(repo, library, tmp_path, address):
    (tmp_path / "pub").mkdir()
    (tmp_path / "pub" / "link").symlink_to(library.path)
    link(repo, library.head, address.format(tmp_path))
    (repo.path / "vendor").symlink_to(library.path)

    paths, [lacking] = checked_out(repo, tmp_path, tmp_path / "pub")
    assert (paths, lacking.path) == ([], "vendor")
    assert "does not allow" in lacking.why


@pytest.fixture
def host(library, tmp_path):
    """Serves the library, and notes what it is asked."""
    library.git("update-server-info")
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if not self.path.startswith("/moved/"):
                return super().do_GET()
            self.send_response(302)
            self.send_header("Location", self.path.replace("/moved/", "/public/"))
            return self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_host_is_asked_only_under_what_the_admin_allows(repo, library, tmp_path, host):
    url, asked = host
    allowed = Allowed([f"{url}/pub", f"{url}/moved/"], "", tmp_path / "mirrors")
    for path in ("public", "pub/../public", "pub/%2e%2e/public", "moved"):
        with pytest.raises(Unavailable):
            allowed.open(f"{url}/{path}/library/.git", library.head)
    assert {path.split("/")[1] for path in asked} == {"moved"}

    link(repo, library.head, f"{url}/public/library/.git")
    assert checked_out(repo, tmp_path, f"{url}/public") == (["vendor/库.py"], [])


def test_submodules_that_multiply_are_refused(repo, monkeypatch):
    monkeypatch.setattr(trees, "MOST_SUBMODULES", 5)
    repo.commit("Start", {"a": "1"})
    for path in "bcd":
        link(repo, repo.head, "./", path)
    with pytest.raises(GitError, match="more than 5 submodules"):
        trees.listing(Git.open(repo.path), repo.head)
