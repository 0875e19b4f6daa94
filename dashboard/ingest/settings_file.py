"""A settings file given on the command line, and the adapter file that it names."""

from pathlib import Path

from dashboard.config import SIZE_LIMIT, check_adapter, load_config
from opcheck.core.errors import BadInput


def read_settings(path: Path) -> tuple[str, str]:
    """The overrides and the adapter's text. Both are stored, so that no runner needs the files."""
    overrides = _read(path)
    config = load_config("custom", overrides)
    if not config.adapter:
        return overrides, ""
    adapter = _read(path.parent / Path(config.adapter).expanduser())
    check_adapter(adapter)
    return overrides, adapter


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text: save it as UTF-8") from None
