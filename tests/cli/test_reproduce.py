"""Both studies from end to end, far smaller even than --quick."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edgebear.trainer.experiments import plan, report, trials
from edgebear.trainer.experiments.gmm_net import plan as gmm_plan
from edgebear.trainer.experiments.mtl_cnn import plan as mtl_plan
from edgebear.trainer.experiments.running import RunStore
from edgebear.trainer.experiments.runs import Run, TrialResult, perform


@pytest.fixture
def tiny(monkeypatch):
    monkeypatch.setattr(plan, "QUICK", plan.Scale(seeds=1, most_epochs=2, most_folds=1, thinning=47, sweep_steps=1))


def reproduced(cli, paper, data):
    finished = cli("reproduce", paper, "--data", data, "--quick")
    assert finished.status == 0, finished.err
    folder = Path("reproduced", f"{paper}-quick")
    text = (folder / "report.md").read_text()
    assert "This is a quick form" in text
    assert not re.search(r"\bnan\b", text)
    assert set(re.findall(r"\]\((.*?)\)", text)) == {path.name for path in folder.glob("*.png")}
    return finished, folder, text


@pytest.mark.data
def test_gmm_net_is_reported_beside_the_paper_and_resumes(cli, data, tiny):
    finished, folder, text = reproduced(cli, "gmm-net", data)
    assert "10 of 10 runs are left" in finished.err
    assert re.search(r"\| One gate \| [\d.]+ \[94\.84\] \|", text)
    assert "| LSTM, on 512 x 512 | not timed [130] | 420,5" in text
    assert "with its light input" in text

    kept = sorted(folder.glob("runs/*lite*"))
    kept[0].write_bytes(kept[0].read_bytes()[:999])
    finished, _, again = reproduced(cli, "gmm-net", data)
    assert "1 of 10 runs are left" in finished.err
    assert again.partition("## Table 2")[0] == text.partition("## Table 2")[0]


@pytest.mark.data
def test_mtl_cnn_is_reported_beside_the_paper_and_says_what_was_not_run(cli, data, tiny):
    _, _, text = reproduced(cli, "mtl-cnn", data)
    assert re.search(r"\| VMD \+ MTL-CNN \| [\d.]+ \[81\.38\] \| [\d.]+ \[80\.52\] \|", text)
    assert "| UESTC | mtl-cnn |" in text
    assert ("| CWRU | mtl-cnn |" in text) != ("**Not run** for mtl-cnn: ``98.mat holds" in text)


@pytest.mark.data
def test_without_uestc_its_trials_are_left_out_with_the_reason(data):
    study = mtl_plan.make_plan(data / "cwru", plan.Scale(), as_published=False)
    assert "no healthy_800.wav" in study.left_out["uestc", mtl_plan.PROPOSED]
    assert len(study.trials["cwru", mtl_plan.PROPOSED]) == 4 * 3


@pytest.mark.data
def test_the_papers_recipe_is_as_published_and_learns(data):
    run = mtl_plan.make_plan(data / "cwru", plan.Scale(), as_published=True).trials["cwru", mtl_plan.PROPOSED][0]
    assert report.describe_recipe(run.design.recipe).startswith(
        "3,000 epochs of SGD at 0.01, batches of 32, L2 of 0.05"
    )
    first, *_, last = perform(replace(run, design=run.design.lasting(4), thinning=13), data, "", id).epochs
    assert last.training_loss["fault"] < 0.8 * first.training_loss["fault"]


def test_the_sweep_has_the_papers_steps(tmp_path):
    (tmp_path / "Bearing1_1").mkdir()
    sweep = [
        runs for (name, _), runs in gmm_plan.make_plan(tmp_path, plan.Scale(), False).trials.items() if name == "sweep"
    ]
    weights = np.array([list(runs[0].design.recipe.loss_weights.values()) for runs in sweep])
    np.testing.assert_allclose(weights, np.linspace([0, 1], [1, 0], 21))


def test_a_kept_run_is_not_taken_for_one_with_other_data_or_settings(tmp_path):
    for name, content in (("excerpt", b"1"), ("whole", b"12")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "97.mat").write_bytes(content)
    shutil.copytree(tmp_path / "whole", tmp_path / "moved")
    run = Run(mtl_plan.DESIGNS["mtl-cnn"], seed=0)
    others = [replace(run, seed=1), replace(run, thinning=2), replace(run, design=run.design.lasting(3))]
    others += [replace(run, design=replace(run.design, features=image)) for image in [*mtl_plan.IMAGES.values()][1:]]
    whole, moved, excerpt = (RunStore(tmp_path, tmp_path / name) for name in ("whole", "moved", "excerpt"))
    assert whole.path(run) == moved.path(run) != excerpt.path(run)
    assert len({whole.path(each) for each in [run, *others]}) == 1 + len(others)


def test_folds_are_pooled_before_seeds_are_averaged():
    def result(states, answers):
        tested = {"targets": {"state": np.array(states)}, "outputs": {"state": np.eye(3)[answers]}}
        return TrialResult("", 0, 0, [], tested)

    runs = [Run(replace(gmm_plan.DESIGNS["gmm-net"], protocol=f"x:{fold}"), seed) for seed in (0, 1) for fold in "ab"]
    results = [result([0, 0, 1], [0, 0, 1]), result([2], [0]), result([0, 0, 1], [0, 1, 0]), result([2], [2])]
    trial = trials.Trial(runs, results)
    assert report.percent(trial.measure(trials.accuracy()), 94.84) == "62.50 ± 17.68 [94.84]"
    assert trial.measure(trials.accuracy(state=0)) == [1, 0.5]
    assert trial.folds["b"].measure(trials.accuracy()) == [0, 1]
