"""New GPU code computes a tensor's offset or element count in 32 bits, which a large tensor overflows.

It reports `numel()` or an offset that is kept in 32 bits, or widened only after multiplying. It leaves alone
functions that check the range, shared memory, and per-row and per-channel arrays.
"""

import re
from collections.abc import Iterator

from changes.triage.change import Change
from changes.triage.findings import Finding
from changes.triage.gpu import new_gpu_code
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.sightings import Sighting, still_seen
from changes.triage.source import Source
from changes.triage.wording import quoted

RULE = "narrow-index"

_INT = r"(?<!long )\b(?:unsigned\s+int|unsigned|int|uint|(?:std::)?u?int32_t)"
_WIDE = r"\b(?:u?int64_t|size_t|long)"
_HINT = re.compile(rf"{_INT}\b|{_WIDE}\b|\bauto\b|KERNEL_LOOP|\*")
_SIGNS = ("lockIdx", "numel", "product(", "KERNEL_LOOP")
_DECLARATION = re.compile(
    rf"(?:(?P<narrow>{_INT})|{_WIDE}|\bauto)\s+(?:const\s+)?(?P<name>\w+)\s*[={{](?P<value>[^;]{{1,400}});"
)
_NARROWED = re.compile(rf"(?:static_cast<{_INT}>\(|\({_INT}\)\s*|\bint\()[\w.>\[\]-]+numel\(\)\)?")
_LOOP = re.compile(r"\b(?:CUDA|HIP)_(?:1D_)?KERNEL_LOOP\(\s*(\w+)\s*,\s*(\w+)\s*\)")
_ACCESS = re.compile(r"\b(\w++)\s*+(?=\[([^\[\];]{1,200}\])|\+=?([^;,\n]{1,200}))")
_COUNT = re.compile(r"numel(\(\)|\b)|\bproduct\([\w.>-]*dims")
_REDUCED = re.compile(r"[/%?]|[<=!]=|\s[<>]\s|>>\s|min\b")
_ALONG_THE_GRID = re.compile(r"(blockIdx\.x|hipBlockIdx_x)\s*\*\s*\w|\w\s*\*\s*(blockIdx\.x|hipBlockIdx_x)")
_WIDENED = re.compile(r"64|size_t|\blong\b|ptrdiff_t|\d[uU]?(LL?|ll)\b|Index|index_t|IdxT")
_PRODUCT = re.compile(r"(\b[A-Za-z_][\w.]*+|\))\s*\*\s*([A-Za-z_][\w.]*)")
_CONSTANT = re.compile(r"[A-Z]\w+|k[A-Z]\w*|(threadIdx|blockDim)\.\w|warpSize")
_BOUNDED = re.compile(r"INT(32)?_MAX|numeric_limits<u?int(32_t)?>::max|32_?[bB]it")
# What has an element for each row, channel, sequence or dimension, and so is never large.
_SMALL = re.compile(
    r"shape|ax[ie]s|scale|bias|lod|len(s|gths?)(?![a-z])|seed|state|mean|var(iance)?(?![a-z])|gamma|beta|offsets"
    r"|starts|ends|count|strides|flag|(block|page)_?table",
    re.IGNORECASE,
)
_FEW = re.compile(
    r"(bs|bsz|batch(es)?|batch_?size|batch_num|num_(experts|heads|classes)|channels?|rank|n?dims?)_?"
)


def find(change: Change) -> Iterator[Finding]:
    for seen in new_gpu_code(change, _narrow, _HINT):
        code = quoted(seen.text)
        if seen.kind == "count":
            yield seen.finding(
                RULE,
                50,
                f"An element count is held in 32 bits: {code}. Use `int64_t`, or check that it fits.",
                f"元素个数用 32 位保存：{code}。请改用 `int64_t`，或检查其范围。",
            )
        else:
            yield seen.finding(
                RULE,
                40 if re.match(_WIDE, seen.text) else 50,
                f"An offset is computed in 32 bits, which a large tensor overflows: {code}. "
                "Cast to `int64_t` before multiplying, and keep the result in one.",
                f"偏移量按 32 位计算，张量很大时会溢出：{code}。请先转换为 `int64_t` 再相乘。",
            )


def stands(finding: Finding, later: Later) -> bool:
    return still_seen(finding, later, _narrow)


def _narrow(source: Source) -> Iterator[Sighting]:
    for function in source.outline.statements:
        code = source.code[function.start : function.stop] if function.kind == "def" else ""
        if any(sign in code for sign in _SIGNS) and not _BOUNDED.search(code):
            yield from sorted(_Function(source, function).sightings(), key=lambda seen: seen.start)


class _Function:
    def __init__(self, source: Source, function: Statement) -> None:
        self.source, self.span = source, (function.end, function.stop)
        code = source.code[function.start : function.stop]
        self.is_strided, self.is_tiled = "gridDim" in code, "blockIdx.y" in code
        self.narrow = {"blockIdx.x", "blockIdx.y", *re.findall(rf"{_INT}\s+(?:const\s+)?(\w+)", code)}
        self.wide = set(re.findall(rf"{_WIDE}\s+(\w+)", code))
        self.declarations = list(_DECLARATION.finditer(source.code, *self.span))
        # Only what is passed in as a pointer is a tensor: shared memory and local arrays are small.
        pointers = re.findall(r"\*\s*(?:const\s+|__restrict(?:__)?\s+)*(\w+)\s*[,)]", source.said(function))
        tensors = {name for name in pointers if not _SMALL.search(name)}
        accesses = _ACCESS.finditer(source.code, *self.span) if tensors else ()
        self.accesses = [access for access in accesses if access[1] in tensors]
        self.offsets = {
            word for access in self.accesses for word in re.findall(r"\w+", access[2] or access[3])
        }
        for found in reversed(self.declarations):
            if found["name"] in self.offsets:
                self.offsets.update(re.findall(r"\w+", found["value"]))
        self.positions = {"blockIdx.x", "blockIdx.y"}
        for name, value in re.findall(r"\b(\w++)\s*+=([^;]{1,400});", code):
            if "blockIdx" in value or not self.positions.isdisjoint(re.findall(r"\w+", value)):
                self.positions.add(name)
        bounds = re.findall(r"\b(\w++)\s*+(?:<|>=)\s*+(\w++)\s*[;)]", code)
        self.offsets -= {index for index, bound in bounds if _FEW.fullmatch(bound)}
        ints = self.narrow - self.wide
        self.below_an_int = {index for index, bound in bounds if bound in ints}

    def sightings(self) -> Iterator[Sighting]:
        source, declared = self.source, set[int]()
        for found in self.declarations:
            declared.update(range(source.line_at(found.start()), source.line_at(found.end()) + 1))
            if kind := self._kind_of(
                found["name"], found["value"], found[0].split()[0], bool(found["narrow"])
            ):
                yield Sighting(source, found.start(), found.end() - 1, kind)
        for found in _NARROWED.finditer(source.code, *self.span):
            if source.line_at(found.start()) not in declared and not _SMALL.search(found[0]):
                yield Sighting(source, *found.span(), "count")
        for found in _LOOP.finditer(source.code, *self.span):
            if found[1] in self.offsets and (found[2] in self.wide or found[2] == "numel"):
                yield Sighting(source, *found.span(), "offset")
        for access in self.accesses:
            if self._multiplies_extents(index := access[2] or access[3]) and not _WIDENED.search(index):
                yield Sighting(source, access.start(), max(access.end(2), access.end(3)), "offset")

    def _kind_of(self, name: str, value: str, declared_as: str, is_narrow: bool) -> str:
        if _REDUCED.search(value):
            return ""
        if _COUNT.search(value):
            takes_64_bits = "numel()" in value or "product" in value or "numel" in self.wide
            return (
                "count"
                if is_narrow and takes_64_bits and not (_SMALL.search(value) or _FEW.fullmatch(name))
                else ""
            )
        if name not in self.offsets:
            return ""
        is_32_bits = not _WIDENED.search(value) and self.wide.isdisjoint(re.findall(r"\w+", value))
        # In a grid of two dimensions, a place along one is only a coordinate.
        if _ALONG_THE_GRID.search(value) and not self.is_tiled:
            if is_narrow or (is_32_bits and declared_as == "auto"):
                return "offset"
            # It is widened only after the product, which a strided grid keeps small, or a 32-bit bound.
            return "offset" if is_32_bits and not (self.is_strided or name in self.below_an_int) else ""
        return "offset" if self._multiplies_extents(value) and (is_narrow or is_32_bits) else ""

    def _multiplies_extents(self, value: str) -> bool:
        """A position by an extent. Two extents make only the size of a row."""
        return (
            not self.positions.isdisjoint(re.findall(r"[\w.]+", value))
            and self.wide.isdisjoint(re.findall(r"\w+", value))
            and any(
                {left, right} - {")"} <= self.narrow and not any(map(_CONSTANT.fullmatch, (left, right)))
                for left, right in _PRODUCT.findall(value)
            )
        )
