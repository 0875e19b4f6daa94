"""Runs in the framework's process, where it can import nothing of Opwatch: lists what there is to call."""

import contextlib
import functools
import importlib
import inspect
import json
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np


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
            if (
                callable(thing)
                and _is_own(thing, package)
                and (is_wanted or _is_like_a_tensor(thing, package))
            ):
                about = {"path": f"{path}.{name}", "module": package if module in loaded else module}
                found.setdefault((id(thing), name), about | _about(thing))
    return list(found.values())


def methods(package: str, tensor: object, wanted: Collection[str]) -> list[dict[str, Any]]:
    return [
        {"path": name, "module": ""} | _about(getattr(tensor, name))
        for name in dir(type(tensor))
        if name in wanted or (_is_public(name) and name.replace("_", "").lower() in wanted)
        if callable(method := getattr(type(tensor), name, None)) and _is_own(method, package)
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
        module: object = sys.modules[package]
        for part in parts:  # a function may have taken its module's place in the package
            module = getattr(module, part, None)
        if isinstance(module, ModuleType) and all(map(_is_public, parts)):
            yield name, name, module
            for own, thing in _members(module):
                if _is_like_a_tensor(thing, package) and _is_own(thing, package):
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


def _is_like_a_tensor(thing: object, package: str) -> bool:
    if not isinstance(thing, type) or hasattr(thing, "forward"):
        return False
    return any(_is_own(getattr(thing, name, None), package) for name in ("backward", "__add__"))


def _is_own(thing: Any, package: str) -> bool:
    """What it merely passes on from NumPy would check nothing of it. A wrapper may bear NumPy's name."""
    thing = thing.func if isinstance(thing, functools.partial) else thing
    scope = getattr(thing, "__globals__", None)
    homes = [
        scope.get("__name__") if isinstance(scope, Mapping) else None,
        getattr(getattr(thing, "__objclass__", thing), "__module__", None),
        type(thing).__module__,
    ]
    return any(isinstance(home, str) and _belongs(home, package) for home in homes)


def _belongs(module: str, package: str) -> bool:
    """Also a module beside the package, such as `_package`, unless that is one of the interpreter's."""
    top, own = module.partition(".")[0], package.partition(".")[0]
    if top.strip("_") == own or top.startswith(f"{own}_"):
        return True
    file = getattr(sys.modules.get(top), "__file__", None)
    libraries = [sysconfig.get_path(each) for each in ("stdlib", "platstdlib", "purelib", "platlib")]
    return bool(file and Path(file).is_relative_to(sys.path[0]) and not file.startswith(tuple(libraries)))


def _about(function: Any) -> dict[str, Any]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return {"parameters": [], "takes_anything": True}
    named = [each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return {"parameters": named, "takes_anything": len(parameters) - len(named) == 2}
