import numpy as np
import pytest

import edgebear
from edgebear.config.bearings import CATALOGUE
from edgebear.dsp.combs import PARTS, FaultOrders
from edgebear.inference.scoring_combs import SteadySignal, score_signals
from edgebear.sources.simulation import Machine, Simulation

BEARINGS = [FaultOrders.of(CATALOGUE["6205"]), FaultOrders(4.3, 6.7)]


def signals(count):
    """They differ in speed and fault, and every fourth in its rate and its bearings."""
    for index in range(count):
        machine, rate_hz = Machine(rpm=1500 + 7 * index, fault=PARTS[index % 3]), 8000 if index % 4 else 12_000
        samples = Simulation(machine, rate_hz, index).advance(2 * rate_hz, 0.1)
        yield SteadySignal([samples], rate_hz, machine.rpm / 60, BEARINGS if index % 4 else BEARINGS[:1])


def chances(scored):
    return [comb.damaged for each in scored for combs in each.bearings for comb in combs]


def test_a_mixed_batch_is_its_signals_one_by_one(monkeypatch):
    monkeypatch.setattr("edgebear.inference.scoring_combs.BATCH_SAMPLES", 50_000)
    model, batch = edgebear.load("bearing-net", "onnxruntime"), list(signals(12))
    together = score_signals(model, batch)
    np.testing.assert_allclose(chances(together), chances(score_signals(model, [each])[0] for each in batch), atol=1e-3)
    for index, each in enumerate(together):
        assert max(each.bearings[0], key=lambda comb: comb.damaged).part == PARTS[index % 3]
        assert each.deepest_line > 0.2
    assert [comb.part for comb in together[1].bearings[1]] == ["outer_race", "inner_race"]


@pytest.mark.usefixtures("stand_in_gpu")
def test_on_a_gpu_only_the_evidence_comes_back_to_the_host(monkeypatch):
    import cupy

    batch = list(signals(30))  # which is more rows than one launch takes
    expected = score_signals(edgebear.load("bearing-net", "onnxruntime"), batch)
    model, fetched, get = edgebear.load("bearing-net", "tensorrt", "fp32"), [], cupy.ndarray.get
    monkeypatch.setattr(cupy.ndarray, "get", lambda self, *more: fetched.append(self.size) or get(self, *more))
    scored = score_signals(model, batch)
    np.testing.assert_allclose(chances(scored), chances(expected), atol=1e-3)
    assert scored[-1].bearings[0][2].frequency_hz == pytest.approx(expected[-1].bearings[0][2].frequency_hz)
    assert 0 < sum(fetched) < 300 * len(batch)
