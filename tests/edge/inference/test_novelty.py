import numpy as np
import pytest

import edgebear
from edgebear.config.models import DEMO, shipped_models
from edgebear.dsp.features import Spectra, Spectrogram
from edgebear.inference.novelty import BANDS, MOST_EXAMPLES, BaselineSignatures, Likeness, signatures, spread_db


@pytest.mark.parametrize("name", sorted({*shipped_models(), *shipped_models(DEMO)} - {"bearing-net"}))
def test_noise_tones_and_silence_are_unfamiliar_to_every_model_of_one_machine(name):
    model, random = edgebear.load(name), np.random.default_rng(0)
    index = np.arange(model.window_samples)
    shapes = [random.normal(size=len(index)), np.sin(0.3 * index), 0 * index]
    assert not model.familiar([level * shape for shape in shapes for level in (0.01, 0.1, 1, 10)]).any()
    assert model.familiar(shapes[0]).shape == ()


@pytest.mark.parametrize(("features", "shift_db"), [(Spectra(), 0), (Spectrogram(), 20)])
def test_a_signature_feels_the_gain_only_if_its_model_does(features, shift_db):
    windows_g = np.random.default_rng(0).normal(size=(3, features.window_samples)).astype(np.float32)
    shifts_db = signatures(10 * windows_g + 1, features) - signatures(windows_g, features)
    np.testing.assert_allclose(shifts_db, shift_db, atol=0.01)


def test_a_signature_is_the_same_in_a_batch_of_any_size():
    features = Spectra()
    windows_g = np.random.default_rng(0).normal(size=(35, features.window_samples)).astype(np.float32)
    alone_db = [signatures(window[None], features)[0] for window in windows_g]
    np.testing.assert_allclose(signatures(windows_g, features), alone_db, atol=1e-3)


def test_a_rare_state_stays_familiar_among_many_common_ones():
    known_db = np.random.default_rng(0).normal(0, 1, (5000, BANDS)).astype(np.float32)
    known_db[1234] += 30
    likeness = Likeness.from_bytes(Likeness.fit(known_db[:4000], known_db[4000:]).to_bytes())
    assert likeness.distance(known_db[4500] + 30) < 1 < likeness.distance(known_db[4500] + 15)


def test_a_normal_spans_all_of_learning_in_bounded_memory():
    normal = BaselineSignatures()
    for second in range(5000):
        normal.learn(np.full(BANDS, second / 100, np.float32))
    assert MOST_EXAMPLES / 2 <= len(normal.examples_db) <= MOST_EXAMPLES
    assert all(normal.likeness.distance(np.full(BANDS, level_db)) < 1 for level_db in (0, 25, 50))
    assert normal.likeness.distance(np.full(BANDS, 53)) > 3


def test_the_spread_is_between_recordings_of_one_kind():
    levels_db = np.repeat(np.array([0, 0, 3, 3, 50, 50], np.float32)[:, None], 32, axis=1)
    recordings = np.array([*"aabbcc"])
    assert spread_db(levels_db, recordings, np.array([0, 0, 0, 0, 1, 1])) == 3
    assert spread_db(levels_db, recordings, np.array([0, 0, 1, 1, 2, 2])) == 0
