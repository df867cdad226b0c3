"""Networks as users write them, and the files that PyTorch's exporters make of them."""

import warnings

import torch
from torch import nn

SAMPLES = 2048


def wdcnn(classes=3):
    """A wide first kernel, as in Zhang et al., Sensors 17(2), 2017."""

    def block(inputs, outputs, *kernel):
        return nn.Conv1d(inputs, outputs, *kernel), nn.BatchNorm1d(outputs), nn.ReLU(), nn.MaxPool1d(2)

    return nn.Sequential(
        *block(1, 16, 64, 16, 24),
        *block(16, 32, 3, 1, 1),
        *block(32, 32, 3, 1, 1),
        nn.Flatten(),
        nn.Linear(32 * 16, 32),
        nn.ReLU(),
        nn.Dropout(),
        nn.Linear(32, classes),
    )


class ResNet(nn.Module):
    """Gives probabilities, and a value beside them."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv1d(1, 8, 16, 8), nn.ReLU(), nn.MaxPool1d(3, 2, 1))
        self.block = nn.Sequential(nn.Conv1d(8, 8, 3, 1, 1), nn.BatchNorm1d(8), nn.SiLU(), nn.Conv1d(8, 8, 3, 1, 1))
        self.pool, self.fault, self.wear = nn.AdaptiveAvgPool1d(1), nn.Linear(8, 3), nn.Linear(8, 1)

    def forward(self, samples):
        planes = self.stem(samples)
        vector = self.pool((planes + self.block(planes)).relu()).view(samples.size(0), -1)
        return self.fault(vector).softmax(-1), self.wear(vector)


class Gru(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru, self.output = nn.GRU(128, 12, batch_first=True), nn.Linear(12, 3)

    def forward(self, samples):
        return self.output(self.gru(samples.view(-1, 16, 128))[0][:, -1]).log_softmax(1)


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches, self.token = nn.Conv1d(1, 16, 256, 256), nn.Parameter(torch.randn(1, 1, 16))
        self.places = nn.Parameter(torch.randn(1, 9, 16))
        self.block = nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True)
        self.output = nn.Linear(16, 3)

    def forward(self, samples):
        tokens = torch.cat([self.token.expand(samples.shape[0], -1, -1), self.patches(samples).transpose(1, 2)], 1)
        return self.output(self.block(tokens + self.places)[:, 0])


def autoencoder():
    return nn.Sequential(nn.Conv1d(1, 4, 16, 8, 4), nn.Tanh(), nn.ConvTranspose1d(4, 1, 16, 8, 4))


NETWORKS = {"wdcnn": wdcnn, "resnet": ResNet, "gru": Gru, "transformer": Transformer, "autoencoder": autoencoder}


def make(name):
    """Returns the network with random weights, and the shape of its input for one window."""
    torch.manual_seed(0)
    return NETWORKS[name]().eval(), (SAMPLES,) if name == "gru" else (1, SAMPLES)


def save_onnx(network, shape, path, batch=1, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(network, (torch.randn(batch, *shape),), path, verbose=False, **options)
    return path
