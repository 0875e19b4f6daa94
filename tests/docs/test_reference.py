from docs.generator import FOLDER, pages
from opwatch.cli import USAGE


def test_the_reference_says_what_the_code_does():
    written = {path: path.read_text("utf-8") for path in FOLDER.iterdir()}
    assert written == pages(), "run `make reference`"


def test_every_command_that_the_usage_lists_is_in_the_reference():
    listed = [line.split()[0] for line in USAGE.splitlines() if line.startswith("  ")]
    page = (FOLDER / "commands.md").read_text("utf-8")
    assert listed
    assert [name for name in listed if f"\n## opwatch {name}\n" not in page] == []
