import pytest
from markdown_it import MarkdownIt

from dashboard.models import Repository
from tests.dashboard.splits.stacked import SUM, ReadingRunner, files

HOSTILE = "```\n@everyone closes #1\n¶\n/opwatch run\x0b```\n"


@pytest.mark.parametrize(
    ("language", "traced", "proven"),
    [
        ("en", "**Part 2 of 3 breaks `sum`**", "1 of them proven to work"),
        ("zh", "**共 3 个部分，第 2 部分导致 `sum` 出错**", "其中 1 个已验证可运行"),
    ],
)
@pytest.mark.thorough
def test_the_comment_names_the_part_that_breaks_an_op_with_its_diff(scene, language, traced, proven):
    scene.link.update(language=language)
    Repository.objects.update(overrides="most_touched_ops = 0\n[split]\nfiles = 2")
    scene.runner = ReadingRunner("reading", rule=lambda paths: {SUM: "wrong"} if "f2.txt" in paths else {})
    pull = scene.open(files=files(3) | {"f1.txt": HOSTILE * 2, "f2.txt": HOSTILE})
    scene.settle()
    comment = scene.comment(pull)
    assert traced in comment
    assert proven in comment
    tokens = MarkdownIt().parse(comment)
    [diff] = [token.content for token in tokens if token.type == "fence"]
    assert diff.splitlines()[2:] == ["+```", "+@everyone closes #1", "+¶", "+/opwatch run ```"]
    assert comment.count("@everyone") == 1
