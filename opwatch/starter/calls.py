"""The ways in which a framework might want an op called."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from opcheck.core.op import Op
from opcheck.running.bindings import parameters_of
from opwatch.starter.probe import Callee
from opwatch.starter.vocabulary import OPERATORS, argument_names, op_names


@dataclass(frozen=True)
class Call:
    expression: str
    callee: Callee
    unused: tuple[str, ...] = ()
    """The op's arguments that it does not pass on, and so can be right for one value of."""


def callees_of(op: Op, known: Sequence[Callee]) -> list[Callee]:
    """Its operator first, which may take a number on either side. A capital letter marks a layer."""
    operator = [each for each in known if each.path in OPERATORS.get(op.name, ())[:1]]
    # The deeper a function lies, the likelier it is a helper that users never call.
    plain = sorted((each for each in known if each.name[0].islower()), key=lambda each: each.path.count("."))
    return operator + [each for name in op_names(op.name) for each in plain if each.squashed == name]


def calls_of(op: Op, callee: Callee, spelled: Mapping[str, str]) -> list[Call]:
    """The fullest first. `spelled` has an expression for each argument."""
    if callee.is_operator:
        return [Call(OPERATORS[op.name][1], callee)]
    calls: dict[str, Call] = {}
    parameters = _parameters(callee)
    for ordered, by_name in _arrangements(op, parameters):
        if _is_misplaced(op, ordered if callee.module else ordered[1:], parameters):
            continue
        # It is another in every case, and would pass unnoticed in any place.
        if "seed" in parameters_of(op) and "seed" not in by_name:
            continue
        names = [name.strip("*") for each in ordered for name in each.strip("[]").split(", ")]
        unused = tuple(name for name in parameters_of(op) if name not in (*names, *by_name.values()))
        arguments = [spelled.get(each, each) for each in ordered]
        arguments += [f"{keyword}={spelled[name]}" for keyword, name in by_name.items()]
        if callee.module:
            expression = f"{callee.path}({', '.join(arguments)})"
        elif ordered and ordered[0] in (each.name for each in op.inputs if not each.shapes):
            expression = f"{arguments[0]}.{callee.path}({', '.join(arguments[1:])})"
        else:
            continue
        # Of several outputs, a framework may return only the first.
        for each in (expression, f"[{expression}]")[: 1 + (len(op.outputs) > 1)]:
            calls.setdefault(each, Call(each, callee, unused))
    return sorted(calls.values(), key=lambda call: len(call.unused))


def _arrangements(op: Op, parameters: Sequence[str]) -> Iterator[tuple[list[str], dict[str, str]]]:
    """The arguments that go by position, and by keyword those that go by name."""
    inputs = [each for each in op.inputs if not each.scalar]
    tensors = [each.name for each in inputs]
    options = [name for name in parameters_of(op) if name not in tensors]
    required = [each.name for each in inputs if not (each.optional or each.name in op.absent)]

    def by_name(names: Sequence[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for name in names:
            free = (each for each in argument_names(name) if each in parameters and each not in found)
            found |= dict.fromkeys(list(free)[:1], name)
        return found

    layouts = [tensors, required]
    if len(tensors) == 2 and options:
        layouts.append([f"[{', '.join(tensors)}]"])
    if len(tensors) == 3 and not options:
        layouts.insert(0 if tensors[-1] in parameters[:1] else 2, [tensors[-1], *tensors[:-1]])
    for layout in layouts:
        yield layout, by_name(options)
        for count in range(1, len(options)):
            yield [*layout, *options[:count]], by_name(options[count:])
        for count in range(len(options), -1, -1):
            yield [*layout, *options[:count]], {}
    # An `x` or a `y` in a signature says nothing of which operand it is.
    named = by_name([name for name in tensors[1:] if name != "y"] + options)
    yield [name for name in tensors if name not in named.values()], named
    yield [*tensors[:1], *options[:1], *tensors[1:], *options[1:]], {}
    if inputs and inputs[0].shapes:
        yield [*options, f"*{tensors[0]}"], {}
    if len(options) == 1:
        yield [*tensors, f"*{options[0]}"], {}


def _is_misplaced(op: Op, ordered: Sequence[str], parameters: Sequence[str]) -> bool:
    """The signature has an option of this name in another place. In the wrong one it may still pass."""
    tensors = {each.name for each in op.inputs if not each.scalar}
    return any(
        not set(names).isdisjoint(parameters) and not set(names).intersection(parameters[at : at + 1])
        for at, names in enumerate(map(argument_names, ordered))
        if names[0] not in tensors
    )


def _parameters(callee: Callee) -> Sequence[str]:
    """A function that takes anything most likely hands it to its namesake in NumPy."""
    if callee.takes_anything:
        with suppress(AttributeError, TypeError, ValueError):
            of_numpy = list(inspect.signature(getattr(np, callee.name)).parameters)
            return of_numpy if callee.module else of_numpy[1:]
    return callee.parameters
