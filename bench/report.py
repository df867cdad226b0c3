"""Defines a benchmark's results, as `bench --json` prints them."""

from dataclasses import dataclass, field

from edgebear.bench.footprint import Footprint
from edgebear.bench.power import Draw
from edgebear.bench.timing import Latency


@dataclass(frozen=True)
class Timing:
    whole: Latency
    """The time runs from samples in host memory to predictions in host memory."""
    features: Latency
    """The features are timed alone, from and to the device's own memory."""
    network_us: float
    """This is the rest of the median: the network, transfers and checks."""
    windows_per_s: int


@dataclass(frozen=True)
class Speedup:
    ratio: float
    peer: str
    network: str
    """This is the model that the peer ran."""


@dataclass
class Row:
    model: str
    runner: str
    precision: str
    is_peer: bool
    on_gpu: bool
    description: str = ""
    timings: dict[int, Timing] = field(default_factory=dict)
    """The keys are batch sizes."""
    speedups: list[Speedup] = field(default_factory=list)
    """This is the gain at batch 1 over the fastest peer on the same device."""
    paced: Latency | None = None
    footprint: Footprint | None = None
    draw: Draw | None = None
    skipped: list[str] = field(default_factory=list)


@dataclass
class MonitorCost:
    """The times and the energy are those of one second of one channel."""

    cpu_us: float
    wall_us: float
    channels_in_real_time: float
    """For each core, by CPU time, or for the GPU, by the wall clock."""
    transforms: float
    """The CPU time as a multiple of that of one `scipy.fft.rfft` of the same second."""
    footprint: Footprint | None = None
    watts: float | None = None
    millijoules: float | None = None


@dataclass
class MonitorRow:
    machine: str
    channels: int
    runner: str
    peer: str
    on_gpu: bool
    verdict: str = ""
    """The last status, and the kinds of its findings."""
    rfft_us: float | None = None
    ours: MonitorCost | None = None
    peers: MonitorCost | None = None
    """The peer has a cost only if it gave the same status and findings in every second of every channel."""
    speedup: float | None = None
    skipped: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.machine}, {self.channels} channel{'s' * (self.channels > 1)}"

    @property
    def costs(self) -> dict[str, MonitorCost]:
        named = {f"edgebear {self.runner}": self.ours, self.peer: self.peers}
        return {name: cost for name, cost in named.items() if cost}


@dataclass(frozen=True)
class Size:
    model: str
    parameters: int
    onnx_bytes: dict[str, int]
    """The keys are precisions. A rival has only its weights' size."""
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
    """This says why each back end or peer that has no rows could not run."""
    comparison: Comparison | None = None
    monitor: list[MonitorRow] = field(default_factory=list)
