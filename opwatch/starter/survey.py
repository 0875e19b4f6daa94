"""Runs in the framework's process, where it can import nothing of Opwatch: lists what there is to call."""

import contextlib
import functools
import importlib
import inspect
import json
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

# A case that called one of these would check nothing of the framework.
_FOREIGN = {"numpy", "scipy", *sys.stdlib_module_names}


def functions(package: str, modules: Collection[str], wanted: Collection[str]) -> list[dict[str, Any]]:
    """The wanted ones, and the classes that look like tensors, each by its shortest name."""
    loaded = set(sys.modules)
    for name in modules:
        with contextlib.suppress(BaseException):
            importlib.import_module(name)
    found: dict[tuple[int, str], dict[str, Any]] = {}
    for path, module, space in _namespaces(package):
        for name, thing in _members(space):
            is_wanted = name.replace("_", "").lower() in wanted
            if callable(thing) and _is_own(thing) and (is_wanted or _is_like_a_tensor(thing)):
                about = {"path": f"{path}.{name}", "module": package if module in loaded else module}
                found.setdefault((id(thing), name), about | _about(thing))
    return list(found.values())


def methods(tensor: object, wanted: Collection[str]) -> list[dict[str, Any]]:
    return [
        {"path": name, "module": ""} | _about(getattr(tensor, name))
        for name in dir(type(tensor))
        if name in wanted or (_is_public(name) and name.replace("_", "").lower() in wanted)
        if callable(method := getattr(type(tensor), name, None)) and _is_own(method)
    ]


def array_attributes(tensor: object) -> list[str]:
    names = [*getattr(tensor, "__dict__", ()), *getattr(tensor, "__slots__", ())]
    return [name for name in names if isinstance(getattr(tensor, name, None), np.ndarray)]


def answer(value: object) -> None:
    Path("answer.json").write_text(json.dumps(value), "utf-8")


def _namespaces(package: str) -> Iterator[tuple[str, str, object]]:
    """Each one's dotted name, its module's, and itself."""
    names = [name for name in list(sys.modules) if f"{name}.".startswith(f"{package}.")]
    for name in sorted(names, key=lambda each: (each.count("."), each)):
        parts = name.removeprefix(package).split(".")[1:]
        # A function may have taken its module's place in the package.
        module = functools.reduce(lambda owner, part: getattr(owner, part, None), parts, sys.modules[package])
        if isinstance(module, ModuleType) and all(map(_is_public, parts)):
            yield name, name, module
            for own, thing in _members(module):
                if _is_like_a_tensor(thing) and _is_own(thing):
                    yield f"{name}.{own}", name, thing


def _members(space: object) -> Iterator[tuple[str, Any]]:
    """Of a class, those that need no instance."""
    for name in filter(_is_public, dir(space)):
        with contextlib.suppress(Exception):
            as_defined = inspect.getattr_static(space, name, None)
            if not isinstance(space, type) or isinstance(as_defined, staticmethod | classmethod):
                yield name, getattr(space, name)


def _is_public(name: str) -> bool:
    """A last underscore marks an op that works in place."""
    return name.isidentifier() and not name.startswith("_") and not name.endswith("_")


def _is_like_a_tensor(thing: object) -> bool:
    if not isinstance(thing, type) or hasattr(thing, "forward"):
        return False
    return any(_is_own(getattr(thing, name, None)) for name in ("backward", "__add__"))


def _is_own(thing: Any) -> bool:
    """A wrapper may bear the module's name of what it wraps, so any sign of another home will do."""
    thing = thing.func if isinstance(thing, functools.partial) else thing
    scope = getattr(thing, "__globals__", None)
    homes = [
        scope.get("__name__") if isinstance(scope, Mapping) else None,
        getattr(getattr(thing, "__objclass__", thing), "__module__", None),
        type(thing).__module__,
    ]
    return any(isinstance(home, str) and home.partition(".")[0] not in _FOREIGN for home in homes)


def _about(function: Any) -> dict[str, Any]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return {"parameters": [], "takes_anything": True}
    named = [each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return {"parameters": named, "takes_anything": len(parameters) - len(named) == 2}
