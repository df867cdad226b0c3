"""Writes up the MTL-CNN study, beside the paper's figures."""

from edgebear.trainer.datasets import cwru
from edgebear.trainer.experiments.figures import confusion_matrices, label_text, loss_curves
from edgebear.trainer.experiments.mtl_cnn import figures
from edgebear.trainer.experiments.mtl_cnn.plan import NOISE_SNR_DB, PROPOSED
from edgebear.trainer.experiments.report import Report, percent
from edgebear.trainer.experiments.trials import Trial, f1

TASKS = ("speed", "fault")  # in the paper's order
# The paper's average F1 for each task: its Table 8, and its Table 4, whose rig UESTC stands in for.
PUBLISHED = {
    "cwru": {
        PROPOSED: (100, 100),
        "WC + MTL": (96.21, 97.43),
        "TFI + CNN": (98.79, 98.13),
        "GI + CNN": (93.41, 93.55),
    },
    "uestc": {
        PROPOSED: (99.99, 100),
        "WC + MTL": (91.21, 93.45),
        "TFI + CNN": (93.41, 93.95),
        "GI + CNN": (87.48, 86.92),
        "VMD + MTL-CNN": (81.38, 80.52),
    },
}
# For each class, from its Tables 7 and 3.
PUBLISHED_BY_CLASS: dict[str, dict[str, tuple[float, ...]]] = {
    "cwru": {"speed": (100, 100, 100), "fault": (100, 100, 100, 100)},
    "uestc": {"speed": (100, 99.99, 100), "fault": (100, 100, 100, 100)},
}
SPLITS_IN_TIME = {"cwru time": "CWRU", "uestc time": "UESTC"}
HELD_OUT = {
    "cwru load": ("One load held out", "Load, hp", "The paper's four bearings, at a load that they did not train on."),
    "cwru size": (
        "One fault size held out",
        "Fault size, mil",
        "The three faulty bearings are unseen. CWRU has one healthy bearing, so for that class only a load is.",
    ),
}


def write(report: Report) -> None:
    report.open("MDFVI with MTL-CNN, reproduced")
    report.text("## CWRU (paper: Tables 7 and 8)")
    _case_study(report, "cwru")
    _noise(report)
    report.text("## UESTC, in place of the authors' own rig (paper: Tables 3 and 4)")
    report.text("The figures in brackets are from that other rig, so they are not a target.")
    _case_study(report, "uestc")
    report.text("## Without the leak")
    report.text(
        "Not in the paper. No test sample is trained on, and no model sees CWRU above "
        f"{cwru.CLEAN_BAND_HZ / 1000:g} kHz, where an interference line marks the healthy records."
    )
    _in_time(report)
    for experiment in HELD_OUT:
        _held_out(report, experiment)


def _case_study(report: Report, data_set: str) -> None:
    report.left_out(data_set)
    if data_set not in report.trials:
        return
    trials = report.trials[data_set]
    proposed = trials[PROPOSED]
    heads = {head.name: head for head in proposed.design.heads}
    report.text("Four-fold cross-validation over overlapping windows, so test samples are trained on too.")
    report.table(
        ["Task", "Class", f"F1 of {PROPOSED}, %"],
        (
            [task, label_text(label), percent(proposed.measure(f1(task, label=n)), by_class[n])]
            for task, by_class in PUBLISHED_BY_CLASS[data_set].items()
            for n, label in enumerate(heads[task].labels or ())
        ),
    )
    rows = [
        [method, *map(percent, _average_f1(trial), PUBLISHED[data_set][method])] for method, trial in trials.items()
    ]
    rows.append(["Trivial", *map(percent, _average_f1(proposed, "trivial"))])
    report.table(["Average F1, %", *map(str.capitalize, TASKS)], rows)
    report.recipes(trials)

    examples = proposed.design.split(report.plan.data, seed=0).test
    matrices = confusion_matrices({task: (proposed, heads[task]) for task in TASKS}, columns=2)
    for name, caption, figure in (
        ("images", "An MDFVI image of each class (paper: Figure 8).", figures.images(proposed.design, examples)),
        ("losses", "Losses, averaged over folds and seeds (paper: Figure 9).", loss_curves(trials)),
        ("confusion", f"{PROPOSED}, summed over folds and seeds (paper: Figure 10).", matrices),
        ("tsne", "t-SNE of each branch's last hidden layer (paper: Figure 11).", figures.branches(proposed)),
    ):
        report.figure(f"{data_set}-{name}", caption, figure)


def _noise(report: Report) -> None:
    report.text(f"### With white noise at {NOISE_SNR_DB} dB (paper: Figure 13)")
    report.text(
        "The same networks, trained on clean windows. The paper's text gives no values, and says that every method "
        "falls and its own stays ahead."
    )
    rows = ([method, *map(percent, _average_f1(trial, "noisy"))] for method, trial in report.trials["cwru"].items())
    report.table(["Average F1, %", *map(str.capitalize, TASKS)], rows)


def _in_time(report: Report) -> None:
    report.text("### Split in time")
    report.text("Each record's first half trains, and its last 30% tests. The bearings are the same on both sides.")
    rows = []
    shown: dict[str, Trial] = {}
    for experiment, title in SPLITS_IN_TIME.items():
        trials = report.trials.get(experiment, {})
        shown |= trials
        rows += [[title, method, *map(percent, _average_f1(trial))] for method, trial in trials.items()]
        rows += [[title, "Trivial", *map(percent, _average_f1(trial, "trivial"))] for trial in [*trials.values()][:1]]
    report.table(["Data", "Model", *(f"{task.capitalize()} F1, %" for task in TASKS)], rows)
    report.recipes(shown)
    for experiment in SPLITS_IN_TIME:
        report.left_out(experiment)


def _held_out(report: Report, experiment: str) -> None:
    title, fold_title, explanation = HELD_OUT[experiment]
    report.text(f"### {title}")
    report.left_out(experiment)
    if experiment not in report.trials:
        return
    trials = report.trials[experiment]

    def row(name: str, shown: list[Trial]) -> list[str]:
        scores = [*(trial.measure(f1("fault")) for trial in shown), shown[0].measure(f1("fault", "trivial"))]
        return [name, *map(percent, scores)]

    folds = next(iter(trials.values())).folds
    report.text(f"{explanation} Average F1 of the fault, %; the networks have no speed branch here.")
    report.table(
        [fold_title, *trials, "Trivial"],
        [
            *(row(fold, [each.folds[fold] for each in trials.values()]) for fold in folds),
            row("**All**", [*trials.values()]),
        ],
    )
    report.recipes(trials)
    matrices = confusion_matrices({method: (trial, cwru.FAULT) for method, trial in trials.items()}, columns=2)
    report.figure(f"{experiment.replace(' ', '-')}-confusion", f"{title}, summed over folds and seeds.", matrices)


def _average_f1(trial: Trial, answers: str = "outputs") -> list[list[float]]:
    return [trial.measure(f1(task, answers)) for task in TASKS]
