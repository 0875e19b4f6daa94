import pytest

from changes.triage.examining import examine

PATH = ".github/PULL_REQUEST_TEMPLATE.md"
TEMPLATE = """<!-- ### Demo -->
### PR Types
<!-- One of [ New features | Bug fixes ] -->

### Description
Say what you did.

### Screenshots (optional)
"""
ON = {"unfilled-template": True}


@pytest.mark.parametrize(
    ("description", "about"),
    [
        ("### PR Types\nBug fixes\n### Description\nMends it.", []),
        ("\ufeff## pr types:\r\nbug fixes， New Features\r\n\r\n## Description\r\n修复", []),
        ("### PR Types\nBug fixes\n### Description\n#### Why\nIt broke.", []),
        (TEMPLATE, ["Description", "PR Types"]),
        ("", ["Description", "PR Types"]),
        ("### PR Types\nChores\n### Description\nMends it.", ["PR Types"]),
        ("### PR Types\nBug fixes\n<!--\n### Description\nMends it.\n-->", ["Description"]),
        (None, []),
    ],
)
def test_each_section_is_filled(history, description, about):
    found = history.findings({PATH: TEMPLATE}, {}, description=description, rules=ON)

    assert sorted(each.message.split("`")[1] for each in found) == about


def test_it_is_off_by_default_and_needs_a_template(history):
    assert history.findings({PATH: TEMPLATE}, {}, description="") == []
    assert history.findings({"README.md": TEMPLATE}, {}, description="", rules=ON) == []


def test_the_template_is_the_one_at_the_base(history):
    fork = history.commit({"docs/pull_request_template.md": "## Old\n"})
    head = history.commit({"docs/pull_request_template.md": "## Mine\n"}, fork)

    assert examine(history.git, fork, head, description="## Old\nDone.", rules=ON) == []
    assert len(examine(history.git, fork, head, description="## Mine\nDone.", rules=ON)) == 1


def test_a_template_that_trunk_changed_since_the_fork_will_do_too(history):
    fork = history.commit({PATH: "## Old\n"})
    trunk, head = history.commit({PATH: "## New\n"}, fork), history.commit({}, fork)

    for description, count in (("## Old\nDone.", 0), ("## New\nDone.", 0), ("Done.", 1)):
        assert len(examine(history.git, trunk, head, description=description, rules=ON)) == count
