"""Performs runs side by side, and keeps each finished one, so that a study can resume."""

import hashlib
import json
import multiprocessing
import os
import signal
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import torch

from edgebear.errors import EdgebearError
from edgebear.system import hardware
from edgebear.system.allocation import keep_all_freed_memory
from edgebear.trainer.datasets import DATA_SETS
from edgebear.trainer.experiments.runs import Run, TrialResult, perform
from edgebear.trainer.fitting import training_device

MOST_JOBS = 4  # by default, as each takes up to 3 GB

_finished_epochs: "SimpleQueue[tuple[str, int]]"


class RunStore:
    """A run's file is named for all that went into it, so other settings or data never find it."""

    def __init__(self, folder: Path, data: Path | None) -> None:
        self.folder, self.data = folder, data
        self._fingerprints: dict[str, str] = {}

    def path(self, run: Run) -> Path:
        design = run.design
        if design.data_set not in self._fingerprints:
            self._fingerprints[design.data_set] = DATA_SETS[design.data_set].fingerprint(self.data)
        inputs = [version("edgebear"), self._fingerprints[design.data_set], type(design.features).__name__, asdict(run)]
        digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
        return self.folder / f"{design.data_set}-{design.architecture.kind}-{digest[:16]}.npz"

    def find(self, run: Run) -> TrialResult | None:
        try:
            return TrialResult.load(self.path(run))
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):  # a damaged one is simply run again
            return None


def perform_all(
    runs: Sequence[tuple[str, Run]], store: RunStore, jobs: int | None, on_epoch: Callable[[str, int], object]
) -> None:
    """Each run comes with a title, which `on_epoch` is given with the number of its epochs that are left."""
    cores = torch.get_num_threads()
    jobs = jobs or min(cores, MOST_JOBS)
    context = multiprocessing.get_context("spawn")
    finished_epochs: SimpleQueue[tuple[str, int]] = context.SimpleQueue()
    with _killed_on_failure(
        ProcessPoolExecutor(jobs, context, _start_worker, (finished_epochs, max(cores // jobs, 1)))
    ) as pool:
        pending = {pool.submit(_perform, title, run, store.data, store.path(run)) for title, run in runs}
        while pending:
            finished, pending = wait(pending, timeout=0.2, return_when=FIRST_EXCEPTION)
            for future in finished:
                future.result()
            while not finished_epochs.empty():
                on_epoch(*finished_epochs.get())


@contextmanager
def _killed_on_failure(pool: ProcessPoolExecutor) -> Iterator[ProcessPoolExecutor]:
    """Leaving a pool would otherwise wait for its runs, which can take hours."""
    others = set(multiprocessing.active_children())
    try:
        yield pool
    except BrokenProcessPool as error:
        raise EdgebearError("A run was killed, most likely for want of memory. Resume with --jobs 1.") from error
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(finished_epochs: "SimpleQueue[tuple[str, int]]", threads: int) -> None:
    global _finished_epochs
    _finished_epochs = finished_epochs
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    torch.set_num_threads(threads)
    keep_all_freed_memory()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _perform(title: str, run: Run, data: Path | None, path: Path) -> None:
    on_cpu = f"{hardware.cpu_name()}, {torch.get_num_threads()} thread(s) a run"
    machine = torch.cuda.get_device_name() if training_device().type == "cuda" else on_cpu
    result = perform(run, data, machine, lambda epoch: _report(title, run.design.recipe.epochs - epoch.number))
    result.save(path)
    _finished_epochs.put((title, 0))


def _report(title: str, epochs_left: int) -> None:
    if epochs_left:  # the last one counts only once the run is tested and kept
        _finished_epochs.put((title, epochs_left))
