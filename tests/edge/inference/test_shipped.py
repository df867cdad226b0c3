import pytest
from helpers import altered_bundle, copy_bundle

from edgebear.config import models
from edgebear.inference.bundle import WEIGHTS, Bundle


@pytest.mark.parametrize("name", models.shipped_folders())
def test_every_shipped_model_is_on_the_list(name):
    assert not Bundle.open(name).is_users_own


def test_a_copy_stays_a_shipped_model_after_an_upgrade_changes_the_weights(tmp_path, monkeypatch):
    copy = copy_bundle("mtl-cnn-lite", tmp_path)
    upgraded = altered_bundle("mtl-cnn-lite", tmp_path, {WEIGHTS: b"new weights"})
    monkeypatch.setattr("edgebear.inference.bundle.shipped_folders", lambda: {"mtl-cnn-lite": upgraded.folder})
    assert not Bundle.open(copy).is_users_own
    assert upgraded.is_users_own
