import os
import threading

from changes import trees
from changes.git import Git
from runner.checkout import check_out, in_use, open_store
from runner.retention import remove_old
from runner.settings import RunnerSettings


def settings_in(home):
    return RunnerSettings(url="http://127.0.0.1:1", token="a-token", OPWATCH_HOME=home)


def age(paths):
    for path in paths:
        os.utime(path, (0, 0))


def test_environments_and_caches_go_once_unused_for_long(tmp_path):
    settings, never = settings_in(tmp_path), threading.Event()
    caches = [settings.folder / "repositories" / "one" / f"cache-{name}" for name in ("old", "recent")]
    for cache in caches:
        cache.mkdir(parents=True)
    with settings.shelf.use("old", id, never) as old, settings.shelf.use("recent", id, never) as recent:
        pass
    with settings.shelf.use("in use", id, never) as used:
        age([caches[0], old.with_suffix(".size"), used.with_suffix(".size")])
        remove_old(settings)
    assert [path.exists() for path in (old, recent, used, *caches)] == [False, True, True, False, True]


def test_old_files_are_forgotten_between_checkouts_and_fetched_again(repo, tmp_path):
    repo.commit("Start", {"a.py": "a"})
    git, tree, settings, fetches = (
        Git.open(repo.path),
        repo.git("rev-parse", "HEAD^{tree}"),
        settings_in(tmp_path),
        [],
    )
    (kept := settings.folder / "repositories" / "one").mkdir(parents=True)
    store = open_store(kept, tree)

    def fetch(blobs):
        fetches.append(blobs)
        return trees.pack_blobs(git, tree, blobs)

    def fetches_after(name):
        check_out(store, trees.listing(git, tree), fetch, tmp_path / name)
        assert (tmp_path / name / "a.py").read_text() == "a"
        return len(fetches)

    fetches_after("first")
    remove_old(settings)
    age(store.glob("objects/??/*"))
    with in_use(store):
        remove_old(settings)
    assert fetches_after("second") == 1
    remove_old(settings)
    assert fetches_after("third") == 2
