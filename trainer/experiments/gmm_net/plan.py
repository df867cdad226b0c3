"""Defines the runs of the GMM-Net study."""

from dataclasses import replace
from pathlib import Path

from edgebear.inference.manifest import Part
from edgebear.trainer.designs import DESIGNS, GMM_LOSS_WEIGHTS, Recipe
from edgebear.trainer.experiments.plan import Plan, Scale
from edgebear.trainer.experiments.runs import Run
from edgebear.trainer.fitting import training_device
from edgebear.trainer.rivals import RIVALS

PROPOSED = "One gate"
GATES = {"No gate": 0, PROPOSED: 1, "Two gates": 2}
CELLS = {"LSTM": "lstm", "GRU": "gru"}
RECURRENT_LEARNING_RATE = 1e-3  # the best of three on validation data
SWEEP_EPOCHS, HELD_OUT_EPOCHS = 20, 5
# The paper gives no learning rate or batch size, so these are Adam's customary ones.
AS_PUBLISHED = Recipe(20, optimizer="adam", peak_learning_rate=1e-3, weight_decay=0, loss_weights=GMM_LOSS_WEIGHTS)


def make_plan(data: Path | None, scale: Scale, as_published: bool) -> Plan:
    plan, ours, light = Plan(data, scale), DESIGNS["gmm-net"], DESIGNS["gmm-net-lite"]
    compared = replace(ours, recipe=AS_PUBLISHED) if as_published else ours
    recurrent = replace(compared, recipe=replace(compared.recipe, peak_learning_rate=RECURRENT_LEARNING_RATE))
    if scale.is_whole:  # one epoch at their published size, for its time alone
        for method, cell in CELLS.items():
            timed = replace(recurrent, architecture=RIVALS[cell].architecture).lasting(1)
            plan.trials["timing", method] = [Run(timed, seed=0)]
    for method, cell in CELLS.items():
        plan.add("comparison", method, replace(recurrent, architecture=replace(RIVALS[cell], pixels=0).architecture))
    for method, gates in GATES.items():
        architecture = Part(ours.architecture.kind, ours.architecture.arguments | {"gates": gates})
        plan.add("comparison", method, replace(compared, architecture=architecture))
    plan.add("comparison", "gmm-net-lite", light)

    swept = compared if training_device().type == "cuda" else light.lasting(SWEEP_EPOCHS)
    for weight in (step / scale.sweep_steps for step in range(scale.sweep_steps + 1)):
        recipe = replace(swept.recipe, loss_weights={"life_fraction": weight, "state": 1 - weight})
        plan.add("sweep", f"{weight:.2f}", replace(swept, recipe=recipe))

    plan.add("bearing", "gmm-net", replace(ours, protocol="bearing").lasting(HELD_OUT_EPOCHS))
    plan.add("bearing", "gmm-net-lite", replace(light, protocol="bearing"))
    return plan
