"""The code whose calls are recorded: docstrings' examples, an adapter's own source, or the user's script."""

import ast
import importlib
import importlib.util
import inspect
import re
import runpy
import sys
import textwrap
import unittest
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from .public_api import listing, namespace

Example = Callable[[], object]
FENCED = re.compile(r"^ *```python.*\n((?:.*\n)*?) *```", re.MULTILINE)
PROMPTED = re.compile(r"^ *>>>(?: .*)?(?:\n *\.\.\.(?: .*)?)*$", re.MULTILINE)
NETWORK = ("socket.connect", "socket.bind", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")


def examples(adapter: ModuleType, source: str) -> dict[str, Example]:
    """By name. `source` is a word, or an absolute path."""
    if Path(source).is_absolute():
        return {Path(source).name: partial(_run_path, Path(source))}
    sys.addaudithook(_keep_off_the_network)
    if source == "docs":
        return dict(_documented(adapter))
    if not hasattr(adapter, f"examples_from_{source}"):
        raise NotImplementedError(f"this target has no {source}")
    return dict(getattr(adapter, f"examples_from_{source}")())


def code_in(docstring: str) -> list[str]:
    """Fenced blocks of Python, or else what follows the prompts."""
    prompted = [re.sub(r"(?m)^ *(>>>|\.\.\.) ?", "", each) for each in PROMPTED.findall(docstring)]
    return prompted or [textwrap.dedent(block) for block in FENCED.findall(docstring)]


def _documented(adapter: ModuleType) -> Iterator[tuple[str, Example]]:
    """Of the functions that may be recorded, and of the layers that call them."""
    layers = [
        (f"{owner}.{name}", each)
        for owner in getattr(adapter, "LAYERS", ())
        for name, each in inspect.getmembers(namespace(owner), inspect.isclass)
    ]
    seen = set()
    for name, documented in [*listing(adapter), *layers]:
        if (text := documented.__doc__) not in seen and isinstance(text, str) and (code := code_in(text)):
            seen.add(text)
            module = sys.modules.get(getattr(documented, "__module__", ""))
            imports = f"import {name.partition('.')[0]}\n{getattr(adapter, 'EXAMPLE_IMPORTS', '')}"
            yield name, partial(_run_example, [imports, *code], getattr(module, "__dict__", {}))


def _run_example(code: list[str], module: dict[str, Any]) -> None:
    try:
        _run_statements(code, module)
    except Exception:
        # An example for a GPU often makes its arguments with 16-bit ops that a CPU lacks.
        if (wider := [re.sub(r"b?float16", "float32", each) for each in code]) == code:
            raise
        _run_statements(wider, module)


def _run_statements(code: list[str], module: dict[str, Any]) -> None:
    """One that fails, as by asking for a GPU, does not stop the rest. Raises what the last such raised."""
    # As doctest does, it starts with the names of the function's own module.
    names = module | {"__name__": "__main__"}
    failure = None
    for statement in _statements(code):
        try:
            exec(compile(ast.Module([statement], []), "<example>", "exec"), names)
        except (Exception, SystemExit) as error:
            # A name is missing because of an earlier failure, which says more.
            failure = failure if failure and isinstance(error, NameError) else error
    if failure:
        raise failure


def _statements(code: list[str]) -> Iterator[ast.stmt]:
    """Some docs go on with a statement behind a new prompt, so the whole is tried first."""
    try:
        yield from _unguarded(ast.parse("\n".join(code)).body)
    except SyntaxError:
        for piece in code:
            with suppress(SyntaxError):
                yield from _unguarded(ast.parse(piece).body)


def _unguarded(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """What an example does only where there is a GPU, it is to try here too."""
    for each in statements:
        if isinstance(each, ast.If) and re.search("cuda|gpu", ast.unparse(each.test)):
            yield from _unguarded(each.body)
        else:
            yield each


def _run_path(path: Path) -> None:
    folder = path if path.is_dir() else path.parent
    sys.path.insert(0, str(folder))
    sys.argv[:] = [str(path)]
    if not (path.is_dir() or path.stem.startswith("test_") or path.stem.endswith("_test")):
        runpy.run_path(str(path), run_name="__main__")
    elif importlib.util.find_spec("pytest"):
        sys.exit(int(importlib.import_module("pytest").main([str(path), "-q", "-p", "no:cacheprovider"])))
    else:
        pattern = "*test*.py" if path.is_dir() else path.name
        unittest.main(None, argv=["unittest", "discover", "-s", str(folder), "-p", pattern])


def _keep_off_the_network(event: str, arguments: object) -> None:
    if event in NETWORK:
        raise PermissionError("the example wants the network")
