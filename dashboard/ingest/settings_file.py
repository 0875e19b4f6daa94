"""A settings file given on the command line, and the adapter and the op file that it names."""

from pathlib import Path

from dashboard.config import SIZE_LIMIT, check_python, load_config
from opcheck.core.errors import BadInput


def texts_to_store(path: Path) -> dict[str, str]:
    """By the name of a repository's field."""
    overrides, adapter = read_settings(path)
    return {"overrides": overrides, "adapter": adapter, "ops_file": read_ops_file(path, overrides)}


def read_settings(path: Path) -> tuple[str, str]:
    """The overrides and the adapter's text. Both are stored, so that no runner needs the files."""
    overrides = _read(path)
    return overrides, _read_python(path, load_config("custom", overrides).adapter, "adapter")


def read_ops_file(path: Path, overrides: str) -> str:
    """The text of the op file that `overrides`, which were read from `path`, name."""
    return _read_python(path, load_config("custom", overrides).ops_file, "op file")


def _read_python(settings: Path, named: str, what: str) -> str:
    source = _read(settings.parent / Path(named).expanduser()) if named else ""
    check_python(source, what)
    return source


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text: save it as UTF-8") from None
