"""Released names that have moved. Each still imports from its old path, as the very same object."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

MODULES = {
    "bot.attending": "bot.conversations.reconcile",
    "bot.backfill": "bot.sync.backfill",
    "bot.check_run": "bot.publishing.check_run",
    "bot.ci": "bot.sync.ci",
    "bot.comment": "bot.publishing.comment",
    "bot.deliveries": "bot.sync.deliveries",
    "bot.heads": "bot.sync.heads",
    "bot.labelling": "bot.publishing.labelling",
    "bot.landings": "bot.sync.merges",
    "bot.orders": "bot.commands.execution",
    "bot.poking": "bot.conversations.scheduling",
    "bot.polling": "bot.sync.polling",
    "bot.preview": "bot.publishing.preview",
    "bot.pulls": "bot.sync.pulls",
    "bot.remarks": "bot.sync.discussion",
    "bot.summary": "bot.publishing.summary",
    "bot.triaging": "bot.sync.triage_input",
    "bot.turns": "bot.conversations.locking",
    "bot.webhooks": "bot.sync.webhooks",
    "bot.wording": "bot.publishing.wording",
    "changes.routing.words": "opcheck.naming",
    "dashboard.access.admin": "dashboard.admin.access",
    "dashboard.api": "dashboard.rest.api",
    "dashboard.coverage.api": "dashboard.rest.coverage_uploads",
    "dashboard.coverage.points": "dashboard.insights.queries.points",
    "dashboard.ingest.sample": "opwatch.sample",
    "dashboard.insights.queries.searching": "dashboard.searching",
    "dashboard.insights.urls": "dashboard.urls",
    "dashboard.insights.views": "dashboard.views",
    "dashboard.judging.inquiry": "dashboard.judging.evaluation",
    "dashboard.triage.config": "dashboard.triage_config",
    "dashboard.triage.keeping": "dashboard.triage.followup_tracking",
    "dashboard.triage.promising": "dashboard.triage.followup_creation",
    "dashboard.triage.reminding": "dashboard.triage.followup_reminders",
    "dashboard.triage.sifting": "dashboard.triage.open_findings",
    "dashboard.triage.standings": "dashboard.triage.review_status",
    "dashboard.views.base": "dashboard.pages",
    "opcheck.adapter": "opcheck.running.adapter",
    "opcheck.bound": "opcheck.core.bound",
    "opcheck.case": "opcheck.core.case",
    "opcheck.child": "opcheck.running.child",
    "opcheck.confirm": "opcheck.core.confirm",
    "opcheck.draws": "opcheck.core.draws",
    "opcheck.dtypes": "opcheck.core.dtypes",
    "opcheck.errors": "opcheck.core.errors",
    "opcheck.expectation": "opcheck.core.expectation",
    "opcheck.fills": "opcheck.core.fills",
    "opcheck.forms": "opcheck.core.forms",
    "opcheck.framework": "opcheck.running.framework",
    "opcheck.harness": "opcheck.running.harness",
    "opcheck.judge": "opcheck.core.judge",
    "opcheck.kinds": "opcheck.core.kinds",
    "opcheck.large": "opcheck.running.large",
    "opcheck.large.station": "opcheck.running.large.slab_session",
    "opcheck.launch": "opcheck.running.launch",
    "opcheck.op": "opcheck.core.op",
    "opcheck.ops.arithmetic": "opcheck.ops.elementwise.arithmetic",
    "opcheck.ops.cast": "opcheck.ops.creation.cast",
    "opcheck.ops.comparisons": "opcheck.ops.elementwise.comparisons",
    "opcheck.ops.concat": "opcheck.ops.indexing.concat",
    "opcheck.ops.dropout_norm": "opcheck.ops.fused.dropout_norm",
    "opcheck.ops.exponentials": "opcheck.ops.elementwise.exponentials",
    "opcheck.ops.full": "opcheck.ops.creation.full",
    "opcheck.ops.fused_norms": "opcheck.ops.fused.fused_norms",
    "opcheck.ops.group_norm": "opcheck.ops.norms.group_norm",
    "opcheck.ops.layer_norm": "opcheck.ops.norms.layer_norm",
    "opcheck.ops.logit": "opcheck.ops.elementwise.logit",
    "opcheck.ops.matmul": "opcheck.ops.layers.matmul",
    "opcheck.ops.normalization": "opcheck.ops.norms.normalization",
    "opcheck.ops.reductions": "opcheck.ops.reduction.sums",
    "opcheck.ops.rms_norm": "opcheck.ops.norms.rms_norm",
    "opcheck.ops.sampling": "opcheck.ops.creation.sampling",
    "opcheck.ops.shape": "opcheck.ops.indexing.shape",
    "opcheck.ops.softmax": "opcheck.ops.reduction.softmax",
    "opcheck.ops.squared_l2_norm": "opcheck.ops.reduction.squared_l2_norm",
    "opcheck.report": "opcheck.core.report",
    "opcheck.report_json": "opcheck.core.report_json",
    "opcheck.repro": "opcheck.running.repro",
    "opcheck.sanitizer": "opcheck.running.sanitizer",
    "opcheck.selection": "opcheck.core.selection",
    "opcheck.session": "opcheck.running.session",
    "opcheck.speed": "opcheck.running.speed",
    "opcheck.stream": "opcheck.core.stream",
    "opcheck.tailored": "opcheck.core.tailored",
    "opcheck.timing": "opcheck.core.timing",
    "opcheck.verdict": "opcheck.core.verdict",
    "opcheck.window": "opcheck.running.window",
    "opwatch.triage.forking": "opwatch.triage.background",
    "runner.excuses": "runner.runner_faults",
    "runner.shelf": "runner.build_cache",
    "runner.warden": "runner.resource_limits",
}
"""A package takes its modules along."""

NAMES: dict[str, str] = {
    "changes.split.bundles:bundled": "changes.history:bundled",
    "changes.split.paths:is_test": "opcheck.naming:is_test",
    "changes.triage.places:in_tests": "opcheck.naming:is_test",
    "dashboard.lineage.templatetags.lineage:lineage_of": "dashboard.lineage.tracing:lineage_of",
    "dashboard.insights.packing:NUMBER_BYTES": "dashboard.models.packed_numbers:NUMBER_BYTES",
    "dashboard.insights.packing:error_ratio": "dashboard.models.packed_numbers:error_ratio",
    "dashboard.insights.packing:number_of": "dashboard.models.packed_numbers:number_of",
    "dashboard.insights.packing:pack_numbers": "dashboard.models.packed_numbers:pack_numbers",
    "dashboard.insights.packing:unpack_codes": "dashboard.models.packed_numbers:unpack_codes",
    "dashboard.views.trunk:PULLS_SHOWN": "dashboard.triage.overview_card:ROWS",
    "opcheck.gpu.reference:BINARY": "opcheck.retired:BINARY",
    "opcheck.gpu.reference:FUSED_NORMS": "opcheck.retired:FUSED_NORMS",
    "opcheck.gpu.reference:NORMS": "opcheck.retired:NORMS",
    "opcheck.gpu.reference:SUMS": "opcheck.retired:SUMS",
    "opcheck.gpu.reference:norm_of": "opcheck.gpu.norm_plans:norm_of",
    "opcheck.gpu.reference:normalize": "opcheck.gpu.norm_plans:normalize",
    "opcheck.gpu.reference:reduce": "opcheck.gpu.plans:reduce",
    "opcheck.gpu.trials:IMAGES": "opcheck.gpu.norm_plans:IMAGES",
    "opcheck.gpu.trials:ROWS": "opcheck.gpu.plans:ROWS",
    "opcheck.running.large.cases:FLAT": "opcheck.retired:FLAT",
    "opcheck.running.large.cases:FLAT_CHANGES": "opcheck.retired:FLAT_CHANGES",
    "opcheck.running.large.cases:FLAT_PAST_32": "opcheck.retired:FLAT_PAST_32",
    "opcheck.running.large.cases:IMAGES": "opcheck.ops.norms.group_norm:IMAGES",
    "opcheck.running.large.cases:NORMS": "opcheck.retired:LARGE_NORMS",
    "opcheck.running.large.cases:PAST_31": "opcheck.ops.sizes:PAST_31",
    "opcheck.running.large.cases:PAST_32": "opcheck.ops.sizes:PAST_32",
    "opcheck.running.large.cases:ROWS": "opcheck.ops.sizes:ROWS",
    "opcheck.running.large.cases:WIDTH": "opcheck.ops.sizes:WIDTH",
    "opcheck.suite:PRESENTATION": "opcheck.digests:PRESENTATION",
    "opwatch.triage.background:in_child": "opwatch.triage.background:in_background",
}
"""Names that left a module which still exists, as `module:name`, under the module's present path."""

BOUND_TARGETS = ("opcheck.targets.paddle", "opcheck.targets.tinygrad", "opcheck.targets.torch")
"""Their `op_NAME` functions are now bindings in the ops' entries."""


def present_path(module: str) -> str:
    if module in MODULES:
        return MODULES[module]
    package, _, last = module.rpartition(".")
    return f"{present_path(package)}.{last}" if package else module


class _OldPath:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(present_path(module.__name__))


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        def moved(name: str) -> Any:
            if not (place := NAMES.get(f"{self.name}:{name}")):
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            owner, _, attribute = place.partition(":")
            return getattr(importlib.import_module(owner), attribute)

        vars(module)["__getattr__"] = moved
        super().exec_module(module)
        if self.name in BOUND_TARGETS:
            ops, bindings = map(importlib.import_module, ("opcheck.ops", "opcheck.running.bindings"))
            exec(bindings.source_of_bindings(ops.OPS, self.name.rpartition(".")[2]), vars(module))


class _Finder:
    emptied = frozenset(name.partition(":")[0] for name in (*NAMES, *BOUND_TARGETS))

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if present_path(name) != name:
            return ModuleSpec(name, _OldPath())  # type: ignore[arg-type]
        if name in self.emptied and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _WithOldNames(name, spec.origin)
            return spec
        return None


sys.meta_path.insert(0, _Finder())
