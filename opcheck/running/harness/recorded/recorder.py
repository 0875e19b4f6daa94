"""Stands in front of each public function, and notes the calls that reach it from outside the framework."""

import inspect
import json
import math
import sys
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext, suppress
from itertools import accumulate
from types import MethodType
from typing import Any

import numpy as np

from ..wire import type_name
from .plain import MAX_ELEMENTS, MAX_TENSORS, MAX_VALUES, TYPES, NotPlain, encode
from .public_api import listing, namespace
from .tensors import Tensors, coarse_range, flattened, numbers

CALLS_AN_API = 40
"""From one example. The few that are kept are chosen among these."""
# A replay names the device itself, asks for the gradients, and has no use for a name in a graph.
DROPPED = ("device", "place", "name", "requires_grad", "stop_gradient", "pin_memory")
LONGEST_SHAPE = 8


class Recorder:
    def __init__(self, tensors: Tensors, keeps_values: bool) -> None:
        self.tensors, self.keeps_values = tensors, keeps_values
        self.is_listening = False
        self.forget()

    def forget(self) -> None:
        self.calls: list[dict[str, Any]] = []
        self.left_out: dict[str, str] = {}
        self._seen: set[str] = set()
        self._counts: Counter[str] = Counter()

    def install(self) -> None:
        """In the public namespaces, and in the function's own module and those above it."""
        firsts: dict[int, Spy] = {}
        for api, function in list(listing(self.tensors.adapter)):
            path, _, name = api.rpartition(".")
            owner, spy = namespace(path), Spy(self, api, function)
            first = firsts.setdefault(id(function), spy)
            is_static = isinstance(inspect.getattr_static(owner, name, None), staticmethod | classmethod)
            # A method that is one of the functions has that function's cases.
            spy = first if inspect.isclass(owner) else spy
            with suppress(AttributeError, TypeError):  # a native type
                setattr(owner, name, staticmethod(spy) if is_static else spy)
            for module in accumulate(str(getattr(function, "__module__", "")).split("."), "{}.{}".format):
                if vars(sys.modules.get(module, Spy)).get(name) is function:
                    setattr(sys.modules[module], name, first)

    def watch(self, api: str, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if not self.is_listening:
            return function(*args, **kwargs)
        self.is_listening = False
        try:
            call = self._described(api, args, kwargs)
        except Exception as error:
            self.left_out[api] = f"it was given {error}" if isinstance(error, NotPlain) else repr(error)
            # It may have been given a function, whose calls count.
            self.is_listening = True
            return function(*args, **kwargs)
        try:
            return self._noted(call, function, args, kwargs) if call else function(*args, **kwargs)
        finally:
            self.is_listening = True

    def _noted(self, call: dict[str, Any], function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        adapter = self.tensors.adapter
        with getattr(adapter, "dispatched", lambda: nullcontext([]))() as call["kernels"]:
            try:
                result = function(*args, **kwargs)
            except Exception as error:
                if self.tensors.lacks_kernel(error):
                    self.calls.append(call)  # another device may have it
                raise
        if not self.keeps_values and self._spells_out(result, [*args, *kwargs.values()]):
            self.left_out[call["api"]] = "its arguments hold a tensor's values"
        elif any(
            map(self.tensors.is_tensor, flattened(result, self.tensors.kind))
        ) or self._is_asked_of_tensors(call):
            self.calls.append(call)
        return result

    def _is_asked_of_tensors(self, call: dict[str, Any]) -> bool:
        """For a call that returns no tensor. The framework makes many itself, as when it prints one."""
        callers = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe()))
        caller = str(next(name for name in callers if name != __name__))
        return bool(call["tensors"]) and caller.partition(".")[0] != call["api"].partition(".")[0]

    def _described(self, api: str, args: Any, kwargs: Any) -> dict[str, Any] | None:
        """None for a call that is like an earlier one."""
        if self._counts[api] >= CALLS_AN_API:
            return None
        given: list[Any] = []

        def other(value: Any) -> Any:
            if isinstance(value, np.generic) and not self.tensors.is_tensor(value):
                return encode(value.item(), other)
            if self.tensors.is_tensor(value) or isinstance(value, np.ndarray):
                if not any(value is each for each in given):
                    given.append(value)
                return {"tensor": next(at for at, each in enumerate(given) if each is value)}
            if name := self.tensors.dtype_name(value):
                return {"dtype": name}
            raise NotPlain(f"a {type(value).__name__}")

        plain = {name: encode(each, other) for name, each in kwargs.items() if name not in DROPPED}
        call = {"api": api, "args": encode(list(args), other), "kwargs": plain}
        shapes = list(map(self.tensors.shape, given))
        if len(given) > MAX_TENSORS or any(math.prod(shape) > MAX_ELEMENTS for shape in shapes):
            raise NotPlain("too many or too large tensors")
        dtypes = [str(getattr(each, "dtype", "")) for each in given]
        if (key := json.dumps([call, shapes, dtypes])) in self._seen:
            return None
        self._seen.add(key)
        self._counts[api] += 1
        return call | {"tensors": list(map(self._tensor, given))}

    def _tensor(self, tensor: Any) -> dict[str, Any]:
        form = {"shape": self.tensors.shape(tensor), "layout": self.tensors.layout(tensor)}
        try:
            array = self.tensors.read(tensor)
        except Exception:  # under a tracer, as in jax.jit, there are no values
            if not (dtype := self.tensors.dtype_name(getattr(tensor, "dtype", None))):
                raise NotPlain("a tensor that cannot be read") from None
            return form | {
                "dtype": dtype,
                "range": coarse_range(np.zeros(0, "f" if "float" in dtype else "i")),
            }
        if (dtype := type_name(array)) not in TYPES:
            raise NotPlain(f"a tensor of {dtype}")
        values = np.ascontiguousarray(numbers(array)).ravel()
        if not self.keeps_values or values.size > MAX_VALUES:
            return form | {"dtype": dtype, "range": coarse_range(values)}
        if values.dtype.kind in "biu":
            return form | {"dtype": dtype, "values": values.astype(np.int64).tolist()}
        parts = values.view(values.real.dtype)
        listed = [float(str(each)) if np.isfinite(each) else str(each) for each in parts]
        return form | {"dtype": dtype, "values": listed}

    def _spells_out(self, result: Any, arguments: list[Any]) -> bool:
        """Whether data came as plain numbers: in a list that is no shape, or as the very result."""
        for argument in arguments:
            listed = [each for each in flattened(argument, float) if isinstance(each, int | float | complex)]
            if isinstance(argument, list | tuple) and (
                len(listed) > LONGEST_SHAPE or not all(isinstance(each, int) for each in listed)
            ):
                return True
            with suppress(Exception):
                is_as_long = listed and math.prod(self.tensors.shape(result)) == len(listed)
                if is_as_long and np.allclose(numbers(self.tensors.read(result)).ravel(), listed, rtol=0.01):
                    return True
        return False


class Spy:
    """Passes for the function, whose own attributes it shows."""

    def __init__(self, recorder: Recorder, api: str, function: Callable[..., Any]) -> None:
        self._watched, self.__wrapped__, self.__doc__ = (recorder, api), function, function.__doc__

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        recorder, api = self._watched
        return recorder.watch(api, self.__wrapped__, args, kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)
