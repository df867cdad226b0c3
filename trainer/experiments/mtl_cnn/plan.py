"""Defines the runs of the MTL-CNN study."""

from dataclasses import replace
from pathlib import Path

from edgebear.dsp.features import Extractor, Mdfvi
from edgebear.trainer.designs import DESIGNS, Recipe
from edgebear.trainer.experiments.mtl_cnn import rival_images
from edgebear.trainer.experiments.plan import Plan, Scale

NOISE_SNR_DB = 6
PROPOSED = "MDFVI + MTL-CNN"
IMAGES: dict[str, Extractor] = {
    PROPOSED: Mdfvi(),
    "WC + MTL": rival_images.WaveletCoefficients(),
    "TFI + CNN": rival_images.TimeFrequencyImages(),
    "GI + CNN": rival_images.GreyImage(),
}
VMD = {"VMD + MTL-CNN": rival_images.VariationalModes()}
SHORT_EPOCHS = 8
# The speed is learnt only after about 200 steps. A quick run has few windows, so it takes more and smaller batches.
QUICK_EPOCHS_FACTOR, QUICK_BATCH_WINDOWS = 3, 16
# The paper gives no learning rate or batch size, so these are SGD's customary ones.
AS_PUBLISHED = Recipe(3000, optimizer="sgd", peak_learning_rate=0.01, weight_decay=0, tower_l2=0.05)


def make_plan(data: Path | None, scale: Scale, as_published: bool) -> Plan:
    models = {"mtl-cnn": DESIGNS["mtl-cnn"].lasting(SHORT_EPOCHS), "mtl-cnn-lite": DESIGNS["mtl-cnn-lite"]}
    if scale.most_epochs:
        epochs = QUICK_EPOCHS_FACTOR * scale.most_epochs
        scale = replace(scale, most_epochs=epochs)
        models = {
            name: replace(design, recipe=replace(design.recipe, epochs=epochs, batch_windows=QUICK_BATCH_WINDOWS))
            for name, design in models.items()
        }
    plan = Plan(data, scale)
    compared = replace(models["mtl-cnn"], protocol="four-fold")
    if as_published:
        compared = replace(compared, recipe=AS_PUBLISHED)
    for method, image in IMAGES.items():
        plan.add("cwru", method, replace(compared, features=image), NOISE_SNR_DB)
    for method, image in (IMAGES | VMD).items():
        plan.add_if_possible("uestc", method, replace(compared, data_set="uestc", features=image))
    for data_set, protocol in (("cwru", "time"), ("uestc", "time"), ("cwru", "load"), ("cwru", "size")):
        for name, design in models.items():
            plan.add_if_possible(f"{data_set} {protocol}", name, replace(design, data_set=data_set, protocol=protocol))
    return plan
