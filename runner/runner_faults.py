"""Failures that look like the commit's fault, and are the runner's."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from opcheck.core.report import Report, Status

_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)'\s*$")
_LACKS_DEPENDENCY = "The runner's interpreter lacks {}, which this commit declares as a dependency."
_DECLARATIONS = ("setup.py", "setup.cfg", "pyproject.toml", "requirements*.txt")
_SUFFIXES = (".py", ".so", ".pyd")


def excuse(report: Report, checkout: Path, missing_files: Iterable[str]) -> str:
    """Why this report must not be held against the commit, if there is a reason."""
    errors = [report.import_error, *(case.message for case in report.cases if case.status is Status.ERROR)]
    last_lines = "\n".join({error.strip().rpartition("\n")[2] for error in errors})
    words = set(re.findall(r"\w+", last_lines))
    file_names = set(re.findall(r"[\w.-]+", last_lines))
    for path in map(PurePosixPath, missing_files):
        module = path.parent.name if path.stem == "__init__" else path.name.partition(".")[0]
        if (path.suffix in _SUFFIXES and module in words) or path.name in file_names:
            return f"The framework needs {path}, which the server's copy of the repository lacks."
    if (lacked := _NO_MODULE.search(report.import_error)) and _is_dependency(lacked[1], checkout):
        return _LACKS_DEPENDENCY.format(lacked[1])
    if report.framework_path and not Path(report.framework_path).resolve().is_relative_to(checkout):
        return f"The framework was imported from {report.framework_path}, and not from this commit."
    return ""


def missing_dependency(problem: str) -> str:
    """The module, if this is the excuse that names one."""
    named = re.search(_LACKS_DEPENDENCY.format(r"(\w+)"), problem)
    return named[1] if named else ""


def _is_dependency(module: str, checkout: Path) -> bool:
    # A project names itself in the same files, and losing its own package is its own fault.
    name = re.sub("_", "[-_]", module)
    declared = re.compile(rf"""(^\s*|["']){name}\s*($|["'<>=~!;\[])""", re.IGNORECASE | re.MULTILINE)
    own = re.compile(rf"""\b(name|packages|py_modules)\s*=\s*\[?\s*["']?{name}\b""", re.IGNORECASE)
    files = [path for pattern in _DECLARATIONS for path in checkout.glob(pattern)]
    text = "\n".join(
        path.read_text("utf-8-sig", "replace") for path in files if path.is_file() and not path.is_symlink()
    )
    return bool(declared.search(text)) and not own.search(text)
