"""The files that opcheck writes and reads."""

from collections.abc import Iterator

from docs.generator.markdown import code, docstring, field_docstrings, table
from opcheck.core import report_json
from opcheck.core.report import CaseResult, Report
from opcheck.recorded import calls


def blocks() -> Iterator[str]:
    yield "# File formats"
    yield "## A report"
    yield (
        f"`opcheck run --json` prints one object, whose `format` is {report_json.FORMAT}. Only `cases`, "
        "and `id` and `status` in each, are required. Keys at their default are left out, and unknown keys "
        "are ignored."
    )
    for title, part in {"Key": Report, "Key of a case": CaseResult}.items():
        keys = field_docstrings(part)
        keys.pop("footprint", None)  # never written
        yield table((title, "Meaning"), ((code(name), text) for name, text in keys.items()))
    yield "## Recorded calls"
    yield "`opcheck record` writes one JSON object a line, in UTF-8, so files can be joined. It is only data."
    tensor = calls.Tensor((1, 2), "float32", (0.5, "inf"))
    example = calls.Call("paddle.sum", [{"tensor": 0}], {"axis": {"tuple": [0, 1]}}, (tensor,), ("float32",))
    yield f"```json\n{calls.dumps([example])}```"
    yield from (docstring(calls.Call), f"A tensor has a `shape` and a `dtype`. {docstring(calls.Tensor)}")
