import numpy as np
import pytest
from helpers import snapshot_text

import edgebear
from edgebear import EdgebearError
from edgebear.export.parity import data_failures
from edgebear.export.scoring import score
from edgebear.inference.bundle import PRECISIONS
from edgebear.trainer.augment import add_noise, through_resampler
from edgebear.trainer.datasets import pronostia, wear
from edgebear.trainer.designs import published_split


def places(examples):
    return set(zip(examples.recordings.tolist(), examples.starts.tolist(), strict=True))


def test_labels_follow_the_rms_and_ignore_running_in():
    rms_g = np.array([3, 0.30, 0.31, 0.30, 0.31, 0.32, 0.5, 0.3, 1.3, 1.0, 2.5, 1.0], np.float32)
    examples = pronostia.label("b", np.outer(rms_g, [1, -1]), pronostia.papers_milestones("b", rms_g, slice(1, 5)))
    assert examples.targets["state"].tolist() == [0] * 6 + [1] * 2 + [2] * 4
    assert examples.targets["life_fraction"].tolist() == [1] * 7 + [0.75, 0.5, 0.25, 0, 0]


def test_a_shortened_run_is_refused():
    with pytest.raises(EdgebearError, match="Full_Test_Set"):
        pronostia.papers_milestones("b", np.ones(20), baseline=slice(0, 5))


@pytest.mark.parametrize("baseline_g", [0.05, 0.3, 4])
def test_relative_labels_ignore_the_scale_running_in_and_knocks(baseline_g):
    ratios = np.repeat([2.0, 1, 1.5, 4], [8, 62, 20, 10])
    ratios[[30, 50]], ratios[80] = 9, 1
    assert wear.relative_milestones(baseline_g * ratios) == (70, 90, 99)


def test_the_challenges_shortened_copy_is_no_whole_run(tmp_path):
    (tmp_path / "Test_set" / "Bearing1_4").mkdir(parents=True)
    assert not pronostia.whole_runs(tmp_path)


def test_the_full_run_is_preferred_to_the_challenges_copy(tmp_path):
    for part, count in (("A_Test_set", 1), ("Full_Test_Set", 3), ("Test_set", 2)):
        (tmp_path / part / "Bearing1_3").mkdir(parents=True)
        for number in range(count):
            (tmp_path / part / "Bearing1_3" / f"acc_{number}.csv").write_text(snapshot_text(np.ones(2560)))
    assert pronostia.read_bearing(tmp_path, "Bearing1_3").shape == (3, 2560)


@pytest.mark.parametrize("snr_db", [-6, 0, 20])
def test_noise_has_its_ratio_whatever_the_offset(snr_db):
    windows_g = 1 + np.outer([0.1, 5], np.sin(np.arange(50_000))).astype(np.float32)
    noise_g = add_noise(windows_g, snr_db, np.random.default_rng(0)) - windows_g
    assert 20 * np.log10(windows_g.std(axis=1) / noise_g.std(axis=1)) == pytest.approx([snr_db] * 2, abs=0.1)


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "milestones"), [("Bearing1_1", (1182, 2206, 2673)), ("Bearing1_3", (1334, 1765, 1826))]
)
def test_milestones_of_the_real_bearings(data, name, milestones):
    rms_g = np.sqrt(np.mean(pronostia.read_bearing(data, name).astype(float) ** 2, axis=1))
    assert pronostia.papers_milestones(name, rms_g, pronostia.BASELINES[name]) == milestones


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "sizes", "least", "most_mse"),
    [
        ("gmm-net", (3262, 362, 1554), {"state": ("accuracy", 0.96)}, 0.003),
        ("gmm-net-lite", (3262, 362, 1554), {"state": ("accuracy", 0.9484)}, 0.00604),
        ("mtl-cnn", (1440, 360, 1200), {"fault": ("f1", 1), "speed": ("f1", 1)}, None),
        ("mtl-cnn-lite", (1500, 600, 900), {"fault": ("f1", 1), "speed": ("f1", 1)}, None),
    ],
)
def test_shipped_models_meet_their_targets_in_every_precision(data, name, sizes, least, most_mse):
    models = {precision: edgebear.load(name, precision=precision) for precision in PRECISIONS}
    model = models["fp32"]
    split = published_split(model.bundle.manifest, data)
    assert tuple(map(len, vars(split).values())) == sizes
    assert not places(split.test) & (places(split.training) | places(split.validation))

    def scores_of(model, windows_g=split.test.windows_g):
        return score(model.heads, model.predict(windows_g), split.test.targets)

    scores = scores_of(model)
    assert all(scores[head][metric] >= value for head, (metric, value) in least.items()), scores
    assert most_mse is None or scores["life_fraction"]["mse"] <= most_mse
    for precision in ("fp16", "int8"):
        outputs, fp32 = (each.predict(split.test.windows_g) for each in (models[precision], model))
        assert not list(data_failures(precision, model.heads, outputs, fp32, split.test.targets))

    # A faster sensor's samples pass through the resampler, which must not change the answers much.
    filtered = scores_of(model, through_resampler(split.test.windows_g))
    assert all(filtered[head][metric] >= scores[head][metric] - 0.01 for head, (metric, _) in least.items())
    if name == "mtl-cnn-lite":
        noisy = scores_of(model, add_noise(split.test.windows_g, 0, np.random.default_rng(0)))
        assert all(noisy[head]["f1"] >= 0.99 for head in least)
