"""Writes docs/reference from the code's help texts, docstrings and op entries. `make reference` runs it."""

from pathlib import Path

from docs.generator import commands, formats, ops, rules, settings

FOLDER = Path(__file__).parents[1] / "reference"
NOTICE = "<!-- Generated from the code by `make reference`. Edit the code, not this page. -->"


def pages() -> dict[Path, str]:
    """Django must be set up, since most commands are its management commands."""
    modules = {"commands": commands, "settings": settings, "ops": ops, "rules": rules, "formats": formats}
    return {
        FOLDER / f"{name}.md": "\n\n".join(filter(None, [NOTICE, *module.blocks()])) + "\n"
        for name, module in modules.items()
    }
