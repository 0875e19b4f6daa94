import random

from changes.git import Git
from changes.lineage.patches import Patches


def test_a_patch_is_known_at_another_place_and_by_its_inverse(repo):
    chance, steps = random.Random(3), []
    rows = [f"line {number}\n" for number in range(30)]
    start = repo.commit("Start", {"a": "".join(rows)})
    for index in range(6):
        edited = list(rows)
        for place in chance.sample(range(1, 30, 3), 3):
            edited[place] = chance.choice(("", f"new {index}\n", f"diff --git {index}\n@@ {'f' * 40}\n"))
        edited.append(f"end {index}\n")
        forth = repo.commit("Edit", {"a": "".join(edited), "binary": bytes([0, index])})
        shifted = repo.commit("Shift", {"a": "".join(["header\n", *rows]), "binary": None})
        again = repo.commit("Edit", {"a": "".join(["header\n", *edited]), "binary": bytes([0, index])})
        steps.append([(forth, start), (again, shifted), (start, forth)])
        repo.git("reset", "--hard", start)
    patches = Patches(Git.open(repo.path))
    patches.load(step for trio in steps for step in trio)

    for forth, again, back in ([patches.get(step) for step in trio] for trio in steps):
        assert forth == again == back.inverse != back
    assert len({patches.get(trio[0]).id for trio in steps}) == len(steps)


def test_a_missing_blob_hides_only_its_own_patch(repo):
    commits = [repo.commit("Add", {name: name * 9}) for name in "abc"]
    repo.lose("HEAD:b")
    steps = list(zip(commits, ["", *commits], strict=False))
    patches = Patches(Git.open(repo.path))
    patches.load(steps)
    assert [patches.get(step) is not None for step in steps] == [True, False, True]
