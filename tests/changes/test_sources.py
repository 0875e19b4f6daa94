import pytest

from changes.git import Git, GitError
from changes.sources import Source

HOST = "https://git.example.com"


@pytest.mark.parametrize(
    ("typed", "location", "name"),
    [
        ("owner/name", f"{HOST}/owner/name.git", "name"),
        (" owner/name.git\r\n", f"{HOST}/owner/name.git", "name"),
        ("https://example.com/a/b.git/", "https://example.com/a/b.git", "b"),
        ("git@example.com:a/b.git", "git@example.com:a/b.git", "b"),
        ("/srv/飞桨/.git", "/srv/飞桨/.git", "飞桨"),
        ("file:///srv/my%20clone", "/srv/my clone", "my-clone"),
    ],
)
def test_sources_as_people_type_them(typed, location, name):
    source = Source.parse(typed, HOST)
    assert (source.location, source.default_name) == (location, name)


def test_a_folder_that_exists_wins_over_owner_and_name(tmp_path, monkeypatch):
    (tmp_path / "owner" / "name").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert not Source.parse("owner/name", HOST).is_remote


@pytest.mark.parametrize("typed", ["--upload-pack=x", "ext::sh -c x", "ssh://-oProxyCommand=x/y"])
def test_what_git_would_execute_is_only_a_path(typed):
    with pytest.raises(GitError, match="no such path"):
        Source.parse(typed, HOST).find_branch(None)


def test_a_password_is_never_shown():
    with pytest.raises(GitError, match="cannot read") as refusal:
        Source.parse("http://user:secret@127.0.0.1:1/a.git", HOST).find_branch(None)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("credentials", ["token", "user:p@ss", "me@example.com:two words"])
def test_a_source_is_shown_without_any_of_its_credentials(credentials):
    assert str(Source(f"https://{credentials}@example.com/a@b.git")) == "https://example.com/a@b.git"


def test_a_folder_inside_a_clone_is_not_a_repository(repo):
    repo.commit("Start", {"docs/a": ""})
    with pytest.raises(GitError, match="not a git repository"):
        Git.open(repo.path / "docs")


def test_a_clone_offers_the_branches_of_its_origin_even_with_a_detached_head(repo, tmp_path):
    tip = repo.commit("Start")
    repo.git("branch", "release/1")
    clone = repo.clone(tmp_path / "clone")
    clone.git("checkout", "--detach")
    source = Source(str(clone.path))

    assert source.find_branch(None) == ("main", tip)
    assert source.find_branch("release/1") == ("release/1", tip)


def test_the_callers_git_variables_do_not_redirect_it(repo, tmp_path, monkeypatch):
    tip = repo.commit("Start")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert Source(str(repo.path)).find_branch(None) == ("main", tip)
