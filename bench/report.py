"""A benchmark's results, as `bench --json` prints them."""

from dataclasses import dataclass, field

from edgebear.bench.footprint import Footprint
from edgebear.bench.power import Draw
from edgebear.bench.timing import Latency


@dataclass(frozen=True)
class Timing:
    whole: Latency
    """From samples in host memory to predictions in host memory."""
    features: Latency
    """Alone, from and to the device's own memory."""
    network_us: float
    """The rest of the median: the network, transfers and checks."""
    windows_per_s: int


@dataclass(frozen=True)
class Speedup:
    ratio: float
    peer: str
    network: str
    """The model that the peer ran."""


@dataclass
class Row:
    model: str
    runner: str
    precision: str
    is_peer: bool
    on_gpu: bool
    description: str = ""
    timings: dict[int, Timing] = field(default_factory=dict)
    """By batch size."""
    speedups: list[Speedup] = field(default_factory=list)
    """At batch 1, over the fastest peer on the same device."""
    paced: Latency | None = None
    footprint: Footprint | None = None
    draw: Draw | None = None
    skipped: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Size:
    model: str
    parameters: int
    onnx_bytes: dict[str, int]
    """By precision. A rival has only its weights' size."""
    engine_bytes: dict[str, int]
    random_weights: bool = False


@dataclass(frozen=True)
class Change:
    model: str
    runner: str
    measure: str
    before: float
    now: float


@dataclass(frozen=True)
class Comparison:
    changes: list[Change]
    conditions: list[str]
    """These say what else differs between the two runs, such as the hardware or a package's version."""


@dataclass(frozen=True)
class BenchReport:
    system: dict[str, str]
    packages: dict[str, str]
    power_mode: str | None
    threads: int
    rows: list[Row]
    sizes: list[Size]
    unavailable: dict[str, str]
    """Why each back end or peer that has no rows could not run."""
    comparison: Comparison | None = None
