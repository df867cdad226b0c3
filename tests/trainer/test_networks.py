from dataclasses import replace

import numpy as np
import pytest
import torch

from edgebear.bench.subjects import Subject
from edgebear.config.models import shipped_models
from edgebear.export.torch_tensorrt_route import export_program
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner
from edgebear.inference.bundle import Bundle
from edgebear.inference.manifest import Part
from edgebear.inference.selfcheck import Checks, deviation
from edgebear.trainer.designs import DESIGNS
from edgebear.trainer.fitting import predict
from edgebear.trainer.networks import build_network, load_network
from edgebear.trainer.rivals import RIVALS


@pytest.mark.parametrize("name", DESIGNS)
def test_every_form_of_a_network_computes_the_same(name):
    """With random weights and inputs, so that nothing saturates."""
    design = DESIGNS[name]
    torch.manual_seed(0)
    network = build_network(design.architecture, design.features.shape, design.heads)
    features = torch.rand(4, *design.features.shape)
    with torch.no_grad():
        for _ in range(10):
            network(features)  # gives batch norm some statistics to fold
        logits = network.eval()(features)
    for form in ("torch", "onnx", "published"):
        torch.testing.assert_close(network.served(form).network(features), logits, atol=1e-4, rtol=1e-4)


def test_gmm_net_as_published_reads_the_papers_image():
    served, shapes = load_network(Bundle.open("gmm-net")).served("published"), []
    served.network.readers.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape))
    served(torch.zeros(1, *DESIGNS["gmm-net"].features.shape))
    assert shapes == [(1, 3, 512, 512)]


@pytest.mark.parametrize("name", shipped_models())
def test_a_bundles_weights_and_graphs_are_one_network(name):
    bundle = Bundle.open(name)
    checks = Checks.of(bundle)
    from_weights = predict(load_network(bundle), bundle.features, checks.windows_g)
    from_plain_graph = GraphRunner(Subject(bundle).plain_graph(), bundle.features).run(checks.windows_g)
    for outputs in (from_weights, from_plain_graph):
        assert all(deviation(outputs[head], expected) < 1e-4 for head, expected in checks.outputs["fp32"].items())


@pytest.mark.parametrize(("name", "kibibytes"), [("lstm", 420_546), ("gru", 318_105), ("frame-gru", 621)])
def test_rivals_have_their_stated_sizes(name, kibibytes):
    subject = Subject.open(name)
    with torch.device("meta"):
        network = subject.plain_network()
        state, life_fraction = network(torch.zeros(2, *subject.bundle.features.shape))
    assert (state.shape, life_fraction.shape) == ((2, 3), (2,))
    assert sum(np.prod(weights.shape) for weights in network.parameters()) == subject.parameters
    assert 4 * subject.parameters / 1024 == pytest.approx(kibibytes, rel=1e-4)


@pytest.mark.parametrize("name", shipped_models())
def test_the_program_for_torch_tensorrt_takes_any_batch_in_fp16(name):
    bundle = Bundle.open(name)
    checks = Checks.of(bundle)
    program = export_program(load_network(bundle).served(), bundle.features.shape, "fp16", device="cpu").module()
    for count in (1, 4):
        outputs = program(torch.from_numpy(bundle.features(checks.windows_g[:count])))
        for output, expected in zip(outputs, checks.outputs["fp32"].values(), strict=True):
            assert output.dtype == torch.float32
            assert deviation(output.numpy(), expected[:count]) < bundle.manifest.graphs["fp16"].tolerance


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_a_recurrent_rival_is_the_same_function_without_the_enlargement(cell):
    heads, shape = DESIGNS["gmm-net"].heads, (3, 2, 4)
    enlarged, compact = (
        build_network(replace(RIVALS[cell], pixels=pixels, hidden=8).architecture, shape, heads) for pixels in (8, 0)
    )
    weights = enlarged.state_dict()
    weights["cell.weight_ih_l0"] = weights["cell.weight_ih_l0"].view(-1, 2, 4, 4, 2).sum((2, 4)).flatten(1)
    compact.load_state_dict(weights)
    spectrograms = torch.rand(5, *shape)
    torch.testing.assert_close(compact(spectrograms), enlarged(spectrograms))


@pytest.mark.parametrize(("gates", "used"), [(0, [set(), set()]), (1, [{0}, {0}]), (2, [{0}, {1}])])
def test_each_head_of_gmm_net_hears_its_own_gate(gates, used):
    design = DESIGNS["gmm-net"]
    network = build_network(Part("gmm-net", {"hidden": 8, "gates": gates}), design.features.shape, design.heads)
    last_layers = [network.readers[index][3].weight for index in range(gates)]
    for logits, expected in zip(network(torch.rand(2, *design.features.shape)), used, strict=True):
        gradients = gates and torch.autograd.grad(logits.sum(), last_layers, retain_graph=True, allow_unused=True)
        assert {index for index in range(gates) if gradients[index] is not None} == expected
