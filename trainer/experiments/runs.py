"""Defines one network trained and tested, and what is kept of it."""

import io
import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from edgebear.arrays import Outputs
from edgebear.system.files import write_atomically
from edgebear.trainer.augment import add_noise
from edgebear.trainer.designs import Design
from edgebear.trainer.evaluation import trivial_outputs
from edgebear.trainer.examples import Split
from edgebear.trainer.fitting import Epoch, fit, predict, training_device
from edgebear.trainer.networks import Network, build_network
from edgebear.trainer.networks.base import move


@dataclass(frozen=True)
class Run:
    design: Design
    seed: int
    noise_snr_db: float | None = None
    """The test is repeated with this much white noise."""
    thinning: int = 1
    """One window in this many is used."""

    def split(self, folder: Path | None) -> Split:
        whole, kept = self.design.split(folder, self.seed), slice(None, None, self.thinning)
        return Split(whole.training[kept], whole.validation[kept], whole.test[kept])


@dataclass(frozen=True)
class TrialResult:
    hardware: str
    parameters: int
    training_windows: int
    epochs: list[Epoch]
    tested: dict[str, dict[str, NDArray[Any]]]
    """Arrays with a row for each test window, in groups: `targets`, `outputs`, `noisy` and `trivial` by head,
    `probes` by name, and `places`, which has the `recording` and the `start`."""

    def save(self, path: Path) -> None:
        facts = {name: value for name, value in vars(self).items() if name != "tested"}
        arrays = {f"{group}/{name}": rows for group, named in self.tested.items() for name, rows in named.items()}
        content = io.BytesIO()
        np.savez_compressed(content, facts=json.dumps(facts, default=asdict), **arrays)  # type: ignore[arg-type]
        write_atomically(path, content.getvalue())

    @classmethod
    def load(cls, path: Path) -> "TrialResult":
        with path.open("rb") as file:
            arrays = dict(np.load(file))
        facts = json.loads(arrays.pop("facts").item())
        tested: dict[str, dict[str, NDArray[Any]]] = defaultdict(dict)
        for key, rows in arrays.items():
            group, name = key.split("/")
            tested[group][name] = rows
        return cls(**facts | {"epochs": [Epoch(**epoch) for epoch in facts["epochs"]], "tested": dict(tested)})


def perform(run: Run, folder: Path | None, hardware: str, on_epoch: Callable[[Epoch], object]) -> TrialResult:
    design, split = run.design, run.split(folder)
    torch.manual_seed(run.seed)
    network = build_network(design.architecture, design.features.shape, design.heads)
    epochs = []
    for epoch in fit(network, design.features, split.training, split.validation, design.recipe, run.seed):
        epochs.append(epoch)
        on_epoch(epoch)

    test = split.test
    move(network, training_device())
    outputs, probes = _probed(network, lambda: predict(network, design.features, test.windows_g))
    tested = {
        "targets": test.targets,
        "outputs": outputs,
        "trivial": trivial_outputs(design.heads, split),
        "probes": probes,
        "places": {"recording": test.recordings, "start": test.starts},
    }
    if run.noise_snr_db is not None:
        noisy_g = add_noise(test.windows_g, run.noise_snr_db, np.random.default_rng(run.seed))
        tested["noisy"] = predict(network, design.features, noisy_g)
    parameters = sum(weights.numel() for weights in network.parameters())
    return TrialResult(hardware, parameters, len(split.training), epochs, tested)


def _probed(network: Network, call: Callable[[], Outputs]) -> tuple[Outputs, Outputs]:
    """Returns what `call` gives, and what the network's probes gave meanwhile."""
    batches: dict[torch.nn.Module, list[torch.Tensor]] = defaultdict(list)
    probes = network.probes()
    hooks = [
        probe.register_forward_hook(lambda module, _, out: batches[module].append(out)) for probe in probes.values()
    ]
    outputs = call()
    for hook in hooks:
        hook.remove()
    return outputs, {name: torch.cat(batches[probe]).cpu().numpy() for name, probe in probes.items()}
