"""Mistakes that leave the settings readable, and would fail every run.

They are looked for when settings are saved, never when they are read: stored ones must go on opening.
"""

import tempfile
from pathlib import Path

from dashboard.config import Config
from dashboard.toml_lines import line_of
from opcheck.core.errors import BadInput
from opcheck.running.adapter import Adapter, read_adapter
from opcheck.targets import TARGETS


def declared_by(adapter: str) -> Adapter:
    """Raises BadInput where a runner would refuse this text. It is never executed."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "adapter.py")
        file.write_text(adapter.strip(), "utf-8")
        try:
            return read_adapter(str(file))
        except BadInput as error:
            raise BadInput(str(error).replace(str(file), "the adapter")) from None


def check_modes(config: Config, overrides: str, adapter: str) -> None:
    """Raises BadInput. Until a variant has a target, the mode of any built-in one will do."""
    for name, variant in config.variants.items():
        if not variant.enabled or variant.upload:
            continue
        if adapter.strip():
            whose, adapters = "the adapter", [declared_by(adapter)]
        else:
            whose = variant.target or "a built-in target"
            adapters = [read_adapter(each) for each in ([variant.target] if variant.target else TARGETS)]
        modes = dict.fromkeys(mode for each in adapters for mode in each.modes)
        if variant.mode not in modes:
            own = ("variants", name, "mode")
            line = line_of(overrides, own, exactly=True) or line_of(overrides, ["mode"])
            raise BadInput(
                f"in the settings, {f'line {line}: ' if line else ''}the variant {name!r} has the mode "
                f"{variant.mode!r}, but {whose} has only {', '.join(modes)}"
            )
