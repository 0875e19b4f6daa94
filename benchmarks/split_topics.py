"""Score the splitter's topics on tangles of a history's last pull requests, to tune what follows the forests.

    python -m benchmarks.split_topics CLONE BRANCH CACHE_FOLDER [--last N] [--without FILE]

It prints the mean adjusted Rand index for each kind of tangle.
"""

import argparse
import gc
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.split_tangles import RECENT, adjusted_rand_index, read_pulls, tangles
from changes.git import Git
from changes.split.topics import file_topics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("branch")
    parser.add_argument("cache", type=Path)
    parser.add_argument("--last", type=int, default=RECENT, help="how many PRs to tangle")
    parser.add_argument("--without", type=Path, help="leave out the commits that this file names")
    options = parser.parse_args()
    gc.disable()  # millions of objects that live to the end
    git = Git.open(options.clone)
    options.cache.mkdir(exist_ok=True)
    [tip] = git.words("rev-parse", options.branch)
    pulls, past = read_pulls(git, tip, options.cache, options.last)
    named = tuple(re.findall(r"\b[0-9a-f]{7,}\b", options.without.read_text())) if options.without else ()
    scores = defaultdict(list)
    for case in tangles([pull for pull in pulls if not pull.sha.startswith(named)], past, options.last):
        topics = file_topics(case.files, [], case.vocabulary, case.past)
        scores[case.kind].append(adjusted_rand_index(case, np.array([topics[f.path] for f in case.files])))
    for kind, own in sorted(scores.items()):
        print(f"{kind}: {np.mean(own):.3f} over {len(own)} tangles")


if __name__ == "__main__":
    main()
