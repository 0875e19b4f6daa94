"""Putting the registry together from its files' registrations and the builds that compile them."""

from collections.abc import Iterable, Mapping, Sequence

from opcheck.registry.cells import Cell, Registry, Site, Unresolved
from opcheck.registry.paddle.builds import Builds
from opcheck.registry.paddle.macros import ALL_DTYPE, Registered
from opcheck.registry.paddle.sources import Doubt, Registration

Said = tuple[Sequence[Registration], Sequence[Doubt]]

# For a commit whose `DataType` cannot be found.
_USUAL_DTYPES = (
    "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64",
    "complex64", "complex128", "pstring",
)  # fmt: skip
# `KernelRegistrar` passes over these when it registers a kernel for every dtype.
_NEVER_REGISTERED = {"undefined", "uint16", "uint32", "uint64"}


def assemble(
    files: Mapping[str, Said],
    builds: Builds,
    dtypes: Sequence[str],
    on_xpu: Mapping[str, set[str]],
    unread: frozenset[str],
) -> Registry:
    """`on_xpu` is empty at a commit that has no op lists."""
    every = [dtype for dtype in dtypes or _USUAL_DTYPES if dtype not in _NEVER_REGISTERED]
    cells: dict[Cell, Site] = {}
    unresolved = [*builds.unresolved, *(Unresolved(path, 1, "this clone lacks the file") for path in unread)]
    for path, (registrations, doubts) in sorted(files.items()):
        built = builds.profiles[path]
        if not built:
            line = min(line for line, _, _ in (*registrations, *doubts))
            unresolved.append(Unresolved(path, line, "no profile builds this file"))
            continue
        unresolved += (
            Unresolved(path, line, reason) for line, reason, profiles in doubts if profiles & built
        )
        if registrations and not any(each.profiles & built for each in registrations):
            reason = "no profile that builds this file meets its conditions"
            unresolved.append(Unresolved(path, registrations[0].line, reason))
        for line, what, profiles in registrations:
            if not (profiles := profiles & built):
                continue
            wanted = _dtypes(what, every)
            if what.backend == "xpu" and on_xpu:
                listed = on_xpu.get(what.kernel, set())
                if withheld := [dtype for dtype in wanted if dtype not in listed]:
                    reason = f"{what.kernel}: no XPU op list allows {', '.join(withheld)}"
                    unresolved.append(Unresolved(path, line, reason))
                wanted = [dtype for dtype in wanted if dtype in listed]
            site = Site(path, line, profiles)
            for dtype in wanted:
                first = cells.setdefault(cell := Cell(what.kernel, what.backend, dtype, what.legacy), site)
                if first is not site:
                    cells[cell] = Site(first.path, first.line, first.profiles | profiles)
    return Registry(cells, tuple(sorted(set(unresolved))), unread)


def _dtypes(what: Registered, every: Iterable[str]) -> Sequence[str]:
    if ALL_DTYPE not in what.dtypes:
        return what.dtypes
    return [dtype for dtype in every if dtype != "pstring" or what.kernel.startswith("strings_")]
