"""Draws the MTL-CNN study's own figures."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from edgebear.trainer.designs import Design
from edgebear.trainer.examples import Examples
from edgebear.trainer.experiments.figures import label_text, panels
from edgebear.trainer.experiments.trials import Trial

PERPLEXITY = 30


def images(design: Design, examples: Examples) -> Figure:
    """Draws one window of each health type, with a row for each speed."""
    faults, speeds = (head.labels or () for head in design.heads)
    figure, grid = panels(len(speeds), len(faults), 2.4, 2.5)
    for (speed, fault), axes in np.ndenumerate(grid):
        matching = examples[(examples.targets["fault"] == fault) & (examples.targets["speed"] == speed)]
        axes.imshow(design.features(matching.windows_g[:1])[0].transpose(1, 2, 0).clip(0, 1))
        axes.set_title(f"{label_text(faults[fault])}, {speeds[speed]} rpm", fontsize=10)
        axes.set_axis_off()
    return figure


def branches(trial: Trial) -> Figure:
    """Draws a t-SNE of each branch's last hidden layer, on the first run's test windows."""
    tested, heads = trial.results[0].tested, trial.design.heads
    figure, grid = panels(1, len(heads), 5.2, 3.8)
    for axes, head in zip(grid.flat, heads, strict=True):
        hidden = tested["probes"][head.name]
        points = TSNE(perplexity=min(PERPLEXITY, len(hidden) / 4), random_state=0).fit_transform(hidden)
        for index, label in enumerate(head.labels or ()):
            axes.scatter(*points[tested["targets"][head.name] == index].T, s=8, label=label_text(label))
        axes.set(title=f"The {head.name} branch", xticks=[], yticks=[])
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, markerscale=2)
    return figure
