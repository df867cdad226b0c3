import numpy as np
import torch

from edgebear.dsp.features import Raw
from edgebear.inference.manifest import Head
from edgebear.trainer.designs import Recipe
from edgebear.trainer.examples import Examples
from edgebear.trainer.fitting import fit
from edgebear.trainer.networks.base import Network


class Normed(Network):
    def __init__(self):
        super().__init__([Head("fault", ["healthy", "worn"])])
        self.norm, self.output = torch.nn.BatchNorm1d(128), torch.nn.Linear(128, 2)

    def forward(self, samples):
        return [self.output(self.norm(samples))]


def test_a_short_training_leaves_batch_norm_with_the_datas_own_small_variance():
    windows_g = 0.01 * np.random.default_rng(0).standard_normal((128, 128), np.float32)
    examples = Examples(windows_g, {"fault": np.arange(128) % 2}, np.zeros(128), np.zeros(128))
    network = Normed()
    list(fit(network, Raw(128), examples, examples, Recipe(4), seed=0))
    np.testing.assert_allclose(network.norm.running_var, windows_g.var(axis=0), rtol=0.2)
    assert network.norm.momentum == 0.1
