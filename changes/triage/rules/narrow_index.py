"""New GPU code computes a tensor's offset or element count in 32 bits, which a large tensor overflows."""

import re
from collections.abc import Iterator

from changes.triage.change import Change
from changes.triage.findings import Finding
from changes.triage.gpu import gpu_files
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.sightings import Sighting, introduced, still_seen
from changes.triage.source import Source
from changes.triage.wording import quoted

RULE = "narrow-index"

_INT = r"(?:unsigned\s+int|unsigned|int|uint|(?:std::)?u?int32_t)"
_HINT = re.compile(r"\b(unsigned|u?int|u?int(32|64)_t|size_t|long|auto)\b|KERNEL_LOOP|\*")
_DECLARATION = re.compile(
    rf"(?<!long )\b(?:(?P<narrow>{_INT})|auto|u?int64_t|size_t|long)\s+(?:const\s+)?(?P<name>\w+)\s*[={{](?P<value>[^;]{{1,400}});"
)
_NARROWED = re.compile(rf"(?:static_cast<{_INT}>\(|\({_INT}\)\s*|\bint\()[\w.>\[\]-]+numel\(\)\)?")
_LOOP = re.compile(r"\b(?:CUDA|HIP)_(?:1D_)?KERNEL_LOOP\(\s*\w+\s*,\s*(\w+)\s*\)")
_SUBSCRIPT = re.compile(r"\b(\w+)\[([^\[\];]{0,200}\*[^\[\];]{0,200})\]")
_COUNT = re.compile(r"numel\(\)|\bproduct\([\w.>-]*dims")
_ALONG_THE_GRID = re.compile(
    r"(?<![\w)])\(?(blockIdx\.x\s*\*\s*[\w.]+|[\w.]+\s*\*\s*blockIdx\.x|hipBlockIdx_x\s*\*\s*\w+)"
)
_WIDENED = re.compile(r"64|size_t|\blong\b|ptrdiff_t|\dU?LL?\b|Index|index_t|IdxT")
_PRODUCT = re.compile(r"([A-Za-z_][\w.]*|\))\s*\*\s*([A-Za-z_][\w.]*)")
_CONSTANT = re.compile(r"[A-Z]\w*|k[A-Z]\w*|sizeof|(threadIdx|blockDim)\.\w|warpSize")
_BOUNDED = re.compile(r"INT(32)?_MAX|numeric_limits<u?int(32_t)?>::max|32[bB]it|int32_max", re.IGNORECASE)
_SMALL = re.compile(
    r"shape|dims?_|ax[ie]s|scale|bias|lod|seq_?len|lens|seed|mean|var(iance)?\b|gamma|beta|size_t|offset|start|end|rank",
    re.IGNORECASE,
)


def find(change: Change) -> Iterator[Finding]:
    seen_in = set()
    for seen in introduced(gpu_files(change), _narrow, _HINT):
        if (seen.source, seen.scope) in seen_in:
            continue
        seen_in.add((seen.source, seen.scope))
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
                40 if seen.kind == "late" else 50,
                f"An offset is computed in 32 bits, which a large tensor overflows: {code}. "
                "Cast to `int64_t` before multiplying, and keep the result in one.",
                f"偏移量按 32 位计算，张量很大时会溢出：{code}。请在相乘前转换为 `int64_t`，并用它保存结果。",
            )


def stands(finding: Finding, later: Later) -> bool:
    return still_seen(finding, later, _narrow)


def _narrow(source: Source) -> Iterator[Sighting]:
    for function in source.outline.statements:
        if function.kind == "def" and not _BOUNDED.search(source.code, function.start, function.stop):
            yield from sorted(_in_function(source, function), key=lambda seen: seen.start)


def _in_function(source: Source, function: Statement) -> Iterator[Sighting]:
    code, start, stop = source.code, function.start, function.stop
    body = code[start:stop]
    on_device = "blockIdx" in body or "hipBlockIdx" in body
    narrow = set(re.findall(rf"(?<!long )\b{_INT}\s+(?:const\s+)?(\w+)", body)) | {"blockIdx.x", "blockIdx.y"}
    wide = set(re.findall(r"\b(?:u?int64_t|size_t|long)\s+(\w+)", body))
    # Only what is passed in as a pointer is a tensor: shared memory and local arrays are small.
    tensors = set(re.findall(r"\*\s*(?:const\s+|__restrict__\s+)*(\w+)\s*[,)]", source.said(function)))
    addressing = " ".join(
        index or added
        for name, index, added in re.findall(r"\b(\w+)\s*(?:\[([^\]\n]{1,200})|\+=?([^;,\n]{1,200}))", body)
        if name in tensors
    )
    used = set(re.findall(r"\w+", addressing))
    strided = "gridDim" in body

    def multiplies_extents(value: str) -> bool:
        factors = [(left, right) for left, right in _PRODUCT.findall(value) if left in narrow or left == ")"]
        return wide.isdisjoint(re.findall(r"\w+", value)) and any(
            right in narrow and not (_CONSTANT.fullmatch(left) or _CONSTANT.fullmatch(right))
            for left, right in factors
        )

    counted = set()
    for found in _DECLARATION.finditer(code, function.end, stop):
        name, value, is_narrow = found["name"], found["value"], found["narrow"]
        kind = ""
        if is_narrow and _COUNT.search(value):
            counted.add(source.line_at(found.start()))
            kind = (
                ""
                if re.search(r"[/%?]|[<=!]=|\s[<>]\s|min\b", value) or _SMALL.search(f"{name} {value}")
                else "count"
            )
        elif (
            _ALONG_THE_GRID.search(value) and (name in used or is_narrow) and not re.search(r"[/%]|>>", value)
        ):
            if is_narrow:
                kind = "offset" if name in used or "threadIdx.x" in value else ""
            elif not (_WIDENED.search(value) or strided) and wide.isdisjoint(re.findall(r"\w+", value)):
                kind = "offset" if found[0].startswith("auto") else "late"
        elif (
            on_device
            and name in used
            and multiplies_extents(value)
            and (is_narrow or not _WIDENED.search(value))
        ):
            kind = "offset"
        if kind:
            yield Sighting(source, found.start(), found.end() - 1, kind)
    for found in _NARROWED.finditer(code, function.end, stop):
        if source.line_at(found.start()) not in counted and not _SMALL.search(found[0]):
            yield Sighting(source, *found.span(), "count")
    for found in _LOOP.finditer(code, function.end, stop):
        if found[1] in wide or found[1] in ("numel", "num_elements"):
            yield Sighting(source, *found.span(), "offset")
    for found in _SUBSCRIPT.finditer(code, function.end, stop) if on_device else ():
        if found[1] in tensors and multiplies_extents(found[2]) and not _WIDENED.search(found[2]):
            yield Sighting(source, *found.span(), "offset")
