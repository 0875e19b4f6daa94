"""Coverage at one commit."""

from dataclasses import asdict
from typing import Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from dashboard.coverage.heatmap import in_order
from dashboard.coverage.matrix import QUESTIONS, SUPPORT, UNCHECKED, Matrix, as_verified
from dashboard.coverage.snapshots import Kernel, Square
from dashboard.coverage.views.base import layers_at
from dashboard.coverage.views.matrix import matching
from dashboard.coverage.views.ops import origins
from dashboard.rest.changes import Change
from dashboard.rest.coverage_uploads import Count
from dashboard.rest.fields import Typed, at
from dashboard.rest.lookups import listed_changes, repository_named
from dashboard.rest.paging import Page, Paging

router = Router(tags=["Coverage"])


class AtCommit(Paging):
    """The coverage pages' own functions read these from the request; here they are checked and described."""

    at: Typed = Field("", description="A branch, a commit or a pull request's number.")


class KernelFilter(AtCommit):
    q: Typed = ""
    device: Typed = ""
    dtype: Typed = ""
    question: Literal[tuple(QUESTIONS)] | None = None  # type: ignore[valid-type]


class SourceLine(Schema):
    path: str
    line: int


class KernelCell(Schema):
    device: str
    dtype: str
    registered_at: SourceLine | None
    tested: str | None
    verified: str
    support: str = Field(description="From what ran: works, wrong, refused or not tried.")


class KernelRow(Schema):
    op: str
    kernel: str
    legacy: bool
    cells: list[KernelCell]
    op_lines: Count | None


class Unresolved(SourceLine):
    reason: str


class CellOrigin(Schema):
    kernel: str = at("kernel.name", "")
    device: str
    dtypes: list[str]
    site: SourceLine
    change: Change | None


class OwnLines(Schema):
    path: str
    first: int
    last: int | None
    name: str


class OpCoverage(Schema):
    op: str
    checked_by: list[str]
    kernels: list[KernelRow]
    origins: list[CellOrigin]
    sources: list[OwnLines]


class OpTest(SourceLine):
    name: str
    devices: list[str]
    dtypes: list[str]
    backward: bool
    skip: str
    loosened: str


@router.get("repositories/{name}/coverage/kernels", response=Page[KernelRow])
def list_kernels(request: HttpRequest, name: str, wanted: Query[KernelFilter]) -> object:
    """The matrix: what is registered, tested by the framework, and verified by opcheck."""
    matrix, _, _ = layers_at(request, repository_named(request, name))
    found = list(matching(matrix, request.GET))
    return wanted.in_order(request, found).shaped(lambda each: _row(matrix, *each))


@router.get("repositories/{name}/coverage/unresolved", response=Page[Unresolved])
def list_unresolved(request: HttpRequest, name: str, wanted: Query[AtCommit]) -> object:
    """What may register a kernel, and gave no cell or an uncertain one."""
    matrix, _, _ = layers_at(request, repository_named(request, name))
    return wanted.in_order(request, matrix.snapshot.registry.unresolved)


@router.get("repositories/{name}/coverage/ops/{op}", response=OpCoverage)
def get_op_coverage(request: HttpRequest, name: str, op: Typed, at: Typed = "") -> object:
    matrix, point, _ = layers_at(request, repository_named(request, name))
    snapshot = matrix.snapshot
    kernels = [kernel for kernel in matrix.rows if kernel.op == op]
    if not (kernels or op in snapshot.spans or op in snapshot.tests):
        raise HttpError(404, "There is no such op at this commit.")
    return {
        "op": op,
        "checked_by": matrix.checked_by(op),
        "kernels": [_row(matrix, kernel, matrix.squares(kernel)) for kernel in kernels],
        "origins": origins(kernels, point),
        "sources": snapshot.spans.get(op, ()),
    }


@router.get("repositories/{name}/coverage/ops/{op}/tests", response=Page[OpTest])
def list_op_tests(request: HttpRequest, name: str, op: Typed, wanted: Query[AtCommit]) -> object:
    """The framework's own."""
    matrix, _, _ = layers_at(request, repository_named(request, name))
    return wanted.in_order(request, matrix.snapshot.tests.get(op, ())).shaped(
        lambda test: asdict(test) | {"devices": sorted(test.devices), "dtypes": sorted(test.dtypes)}
    )


@router.get("repositories/{name}/coverage/ops/{op}/changes", response=Page[Change])
def list_op_changes(request: HttpRequest, name: str, op: Typed, paging: Query[Paging]) -> object:
    """Those that touched it, newest first."""
    touching = listed_changes().filter(repository=repository_named(request, name), assessment__ops__op=op)
    return paging.newest_first(request, touching)


def _row(matrix: Matrix, kernel: Kernel, squares: set[Square]) -> dict[str, object]:
    tested, checked = matrix.tested(kernel), matrix.checked(kernel)
    cells = [
        {
            "device": square[0],
            "dtype": square[1],
            "registered_at": kernel.sites.get(square),
            "tested": tested.get(square),
            "verified": as_verified(checked.get(square, UNCHECKED)),
            "support": SUPPORT[checked.get(square, UNCHECKED)],
        }
        for square in in_order(squares)
    ]
    names = {"op": kernel.op, "kernel": kernel.name, "legacy": kernel.legacy}
    return names | {"cells": cells, "op_lines": matrix.lines.get(kernel.op)}
