"""Random one-line faults in tinygrad's source, each with the public methods that are its op."""

import ast
import copy
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from opcheck.registry.calls import names_used

MOST_CALLERS = 3
"""A helper of many ops is tried through this many of them, drawn at random."""
BACKWARD_PASS = "gradient"
"""Its walk over the graph serves every op, so no suite can be narrowed to it. Its rules do get faults."""
_SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.And: ast.Or, ast.Or: ast.And,
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
}  # fmt: skip
_NO_CODE = ("annotation", "returns", "decorator_list", "msg", "exc")


@dataclass(frozen=True)
class Fault:
    path: str
    line: int
    kind: str
    before: str
    after: str
    text: str
    """The whole line, with the fault."""
    methods: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.path}:{self.line} ({self.kind}) {self.before} → {self.after}"

    def planted_in(self, source: str) -> str:
        lines = source.split("\n")
        lines[self.line - 1] = self.text
        return "\n".join(lines)


@dataclass(frozen=True)
class _Unit:
    """A method, a function, or one rule of a table such as the gradients'."""

    path: str
    node: ast.AST
    name: str
    public: bool


def draw(sources: Mapping[str, str], count: int, seed: int) -> list[Fault]:
    """Every line of an op that can take a fault is as likely. A larger `count` only adds to the list."""
    units = [unit for path, source in sorted(sources.items()) for unit in _units(path, ast.parse(source))]
    graph = _Graph(units)
    lines: dict[tuple[str, int], list[tuple[_Unit, ast.expr, str, ast.expr]]] = defaultdict(list)
    for unit in filter(graph.ops_of, units):
        for node in _code(unit.node):
            if isinstance(node, ast.expr) and node.lineno == node.end_lineno:
                lines[unit.path, node.lineno] += ((unit, node, *each) for each in _mutations(node))
    luck, faults = random.Random(seed), []
    places = sorted(place for place, mutations in lines.items() if mutations)
    luck.shuffle(places)
    for path, line in places[:count]:
        unit, node, kind, mutant = luck.choice(lines[path, line])
        text, after = sources[path].split("\n")[line - 1].encode(), ast.unparse(mutant)
        text = b"%b(%b)%b" % (text[: node.col_offset], after.encode(), text[node.end_col_offset :])
        ops = graph.ops_of(unit)
        methods = graph.with_aliases(luck.sample(ops, min(len(ops), MOST_CALLERS)))
        faults.append(Fault(path, line, kind, ast.unparse(node), after, text.decode(), methods))
    return faults


def _mutations(node: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    def altered(**fields: object) -> ast.expr:
        mutant = copy.copy(node)
        vars(mutant).update(fields)
        return mutant

    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in _SWAPS:
            yield "operator", altered(op=_SWAPS[type(op)]())
        case ast.UnaryOp(operand=operand):
            yield "operator", operand
        case ast.Compare(ops=[op, *others]) if type(op) in _SWAPS:
            yield "comparison", altered(ops=[_SWAPS[type(op)](), *others])
        case ast.Constant(value=bool(value)):
            yield "constant", ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield (
                "constant",
                ast.Constant(value + 1 if value in (0, 1) or type(value) is int else value * 1.1),
            )
        case ast.Call(func=function, args=arguments):
            if isinstance(function, ast.Attribute):
                yield "dropped call", function.value
            elif arguments and not isinstance(arguments[0], ast.Starred):
                yield "dropped call", arguments[0]
            if len(arguments) > 1 and ast.dump(arguments[0]) != ast.dump(arguments[1]):
                yield "swapped arguments", altered(args=[arguments[1], arguments[0], *arguments[2:]])


def _code(node: ast.AST) -> Iterator[ast.AST]:
    """Without annotations and the texts of errors."""
    yield node
    for field, held in ast.iter_fields(node):
        for child in held if isinstance(held, list) else [held]:
            if isinstance(child, ast.AST) and field not in _NO_CODE and not isinstance(child, ast.JoinedStr):
                yield from _code(child)


def _units(path: str, module: ast.Module) -> Iterator[_Unit]:
    for top in module.body:
        match top:
            case ast.ClassDef():
                for each in (each for each in top.body if isinstance(each, ast.FunctionDef)):
                    yield _Unit(path, each, each.name, each.name[0] != "_" or each.name.endswith("__"))
            case ast.FunctionDef():
                yield _Unit(path, top, top.name, False)
            case ast.Assign(value=ast.Call(args=[ast.List(elts=rules)])):
                for rule in (each for each in rules if isinstance(each, ast.Tuple)):
                    # A rule goes by the primitive that it matches, which methods name in the same way.
                    named = (name for name in names_used(rule.elts[0], set()) if name.startswith("Ops."))
                    if name := next(named, ""):
                        yield _Unit(path, rule.elts[-1], name.removeprefix("Ops."), False)


class _Graph:
    def __init__(self, units: list[_Unit]) -> None:
        self._users: dict[str, list[_Unit]] = defaultdict(list)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        for unit in units:
            mentioned = {getattr(each, "attr", "") or getattr(each, "id", "") for each in _code(unit.node)}
            for name in mentioned - {unit.name}:
                self._users[name].append(unit)
            if unit.public and (original := _forwarded_to(unit.node)):
                self._aliases[original].add(unit.name)

    def ops_of(self, unit: _Unit) -> list[str]:
        """A public method itself, or else the nearest that use it."""
        level, seen = [unit], {unit}
        while level and not any(each.public for each in level):
            level = [user for each in level for user in self._users[each.name] if user not in seen]
            seen.update(level)
        return sorted({each.name for each in level if each.public} - {BACKWARD_PASS})

    def with_aliases(self, methods: list[str]) -> tuple[str, ...]:
        found = list(methods)
        for method in found:
            found += sorted(self._aliases[method].difference(found))
        return tuple(found)


def _forwarded_to(function: ast.AST) -> str:
    """`__add__` and `matmul` only hand their arguments to `add` and `dot`."""
    match [each for each in getattr(function, "body", ()) if not isinstance(each, ast.Expr)]:
        case [ast.Return(value=ast.Call(func=ast.Attribute(value=ast.Name(), attr=name), args=arguments))]:
            return name if all(isinstance(each, ast.Name | ast.Constant) for each in arguments) else ""
    return ""
