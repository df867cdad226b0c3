"""Measures parameters and file sizes. Imports no torch."""

from edgebear.bench.plan import BenchPlan
from edgebear.bench.report import Size
from edgebear.bench.subjects import Subject
from edgebear.inference.backends import engines
from edgebear.inference.backends.engine_cache import CachedEngine
from edgebear.inference.bundle import Bundle
from edgebear.trainer.rivals import RIVALS


def of(plan: BenchPlan) -> list[Size]:
    sizes = [_of_bundle(bundle, plan) for bundle in plan.bundles]
    for name in RIVALS if plan.has_rivals else ():
        parameters = Subject.open(name).parameters
        sizes.append(Size(name, parameters, {"fp32": 4 * parameters}, {}, random_weights=True))
    return sizes


def _of_bundle(bundle: Bundle, plan: BenchPlan) -> Size:
    graphs = {precision: bundle.graph(precision) for precision in bundle.manifest.graphs}
    engine_bytes = {}
    for precision, graph in graphs.items() if engines.can_build() else ():
        cached = CachedEngine(graph, f"{bundle.manifest.name} {precision}")
        if plan.full or cached.path.exists():  # a quick run builds no engine just to weigh it
            engine_bytes[precision] = len(cached.get())
    onnx_bytes = {precision: len(graph) for precision, graph in graphs.items()}
    return Size(bundle.reference, bundle.manifest.parameters, onnx_bytes, engine_bytes)
