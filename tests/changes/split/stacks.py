"""Splitting a test repository, and checking the stack with git."""

from changes.git import Git
from changes.split.splitting import split_change
from changes.split.stack import Limits


def split(repo, base="HEAD^", head="HEAD", limits=None, cache=None):
    """The stack, once its patches have been seen to rebuild the change."""
    git = Git.open(repo.path)
    with split_change(git, git.resolve(base), git.resolve(head), limits or Limits(), cache) as made:
        patches = [made.patch(index) for index in range(len(made.stack.parts))]
    assert applied(repo, made.stack.base, patches) == repo.git("rev-parse", f"{head}^{{tree}}")
    return made.stack


def applied(repo, base, patches):
    index = {"GIT_INDEX_FILE": str(repo.path.parent / "index")}
    repo.git("read-tree", base, **index)
    for patch in patches:
        repo.git("apply", "--cached", "--whitespace=nowarn", stdin=patch, **index)
    return repo.git("write-tree", **index)


def paths(part):
    return [file.path for file in part.files]


def part_of(stack, path):
    """The index of the one part that changes it."""
    [index] = [index for index, part in enumerate(stack.parts) if path in paths(part)]
    return index


def function(name, lines=3):
    return f"def {name}(x):\n" + "".join(f"    x = x + {step}  # {name}\n" for step in range(lines)) + "\n\n"
