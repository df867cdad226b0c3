"""Decides which rows a benchmark has."""

from dataclasses import dataclass, field

from edgebear.bench import peers
from edgebear.bench.entrants import Entrant
from edgebear.bench.subjects import RIVALS_OF
from edgebear.inference import backends
from edgebear.inference.bundle import Bundle
from edgebear.inference.model import can_run
from edgebear.trainer.rivals import RIVALS

FULL_BATCHES = (1, 16, 256)
PAPER_MODEL_OF = {"gmm-net-lite": "gmm-net", "mtl-cnn-lite": "mtl-cnn"}
RIVAL_RUNNERS = ("scipy+torch", "cupy+torch")


@dataclass
class BenchPlan:
    bundles: list[Bundle]
    full: bool
    threads: int
    entrants: list[Entrant] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)

    @property
    def batches(self) -> tuple[int, ...]:
        return FULL_BATCHES if self.full else (1,)

    @property
    def has_rivals(self) -> bool:
        return any(bundle.manifest.architecture.kind == RIVALS_OF for bundle in self.bundles)


def make_plan(bundles: list[Bundle], backend: str, precision: str | None, full: bool, threads: int) -> BenchPlan:
    """`auto` takes every back end that can run. Peers run on whichever devices ours do."""
    plan = BenchPlan(bundles, full, threads)
    backends.choose(backend, precision)  # raises if there is nothing to time
    asked = list(backends.BACKENDS) if backend == "auto" else [backend]
    reasons = {name: backends.why_unavailable(name, precision) for name in asked}
    for name in (name for name, reason in reasons.items() if not reason):
        for bundle in (each for each in bundles if can_run(name, each) or backend != "auto"):
            every = [each for each in backends.BACKENDS[name].precisions if each in bundle.manifest.graphs]
            chosen = [precision] if precision else every if full else every[:1]
            plan.entrants += [Entrant(bundle.reference, name, each, threads) for each in chosen]

    devices = {entrant.on_gpu for entrant in plan.entrants}
    for name, entry in peers.PEERS.items():
        if backend == "auto" or entry.on_gpu in devices:
            reasons[name] = peers.why_unavailable(name)
        if entry.on_gpu in devices and not reasons[name]:
            plan.entrants += _peer_entrants(plan, name, precision)
    plan.unavailable = {name: reason for name, reason in reasons.items() if reason and bundles}
    return plan


def _peer_entrants(plan: BenchPlan, name: str, precision: str | None) -> list[Entrant]:
    entry = peers.PEERS[name]
    models = [
        bundle.reference for bundle in plan.bundles if bundle.manifest.has_weights or "torch" not in entry.modules
    ]
    if not entry.on_gpu:  # there, a light model is also held against its paper's network
        kinds = (bundle.manifest.architecture.kind for bundle in plan.bundles)
        models += [PAPER_MODEL_OF[kind] for kind in kinds if kind in PAPER_MODEL_OF]
    precisions = entry.precisions if plan.full else entry.precisions[:1]
    if precision in entry.precisions:
        precisions = (precision,)
    entrants = [Entrant(model, name, each, plan.threads) for model in dict.fromkeys(models) for each in precisions]
    if plan.full and plan.has_rivals and name in RIVAL_RUNNERS:
        entrants += [Entrant(rival, name, "fp32", plan.threads) for rival in RIVALS]
    return entrants
