"""From a package that imports to a draft of its adapter."""

from dataclasses import replace

from dashboard.ingest.survey import Progress
from opcheck.ops import OPS
from opcheck.running.framework import Failed, ImportFailed
from opwatch.starter import vocabulary
from opwatch.starter.draft import Draft
from opwatch.starter.packages import Package
from opwatch.starter.probe import Callee, Probe
from opwatch.starter.tensors import find_tensors


def draft_for(
    probe: Probe, package: Package, progress: Progress, make: str = "", read: str = ""
) -> Draft | None:
    """None where no op works on any tensor that could be made. Raises ImportFailed."""
    progress("Looking for tensors", 0, 0)
    if (fitter := find_tensors(probe, package.name, _functions(probe, package), make, read)) is None:
        return None
    entries = []
    for done, op in enumerate(OPS):
        progress("Trying ops", done, len(OPS))
        entries.append(fitter.entry_for(op))
    draft = replace(fitter.draft, entries=list(filter(None, entries)))
    return draft if draft.kept or make else None


def _functions(probe: Probe, package: Package) -> list[Callee]:
    wanted = {name for op in OPS for name in vocabulary.op_names(op.name)}
    wanted |= {*vocabulary.MAKERS, *vocabulary.DIFFERENTIATORS}
    wanted |= {name.replace("_", "") for name in vocabulary.READERS}
    try:
        found = probe.survey("", f"survey.functions({package.name!r}, {package.modules}, {wanted})")
    except Failed as failure:
        raise ImportFailed(f"{failure}, while its modules were imported") from None
    return [Callee(**each) for each in found]
