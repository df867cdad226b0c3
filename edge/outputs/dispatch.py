"""Opens the outputs that a plant's settings ask for, and sends each result to all of them."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields

from edgebear.config.plant import Plant
from edgebear.inference.model import require_window
from edgebear.outputs import Output, open_output
from edgebear.outputs.printer import Printer
from edgebear.runtime.intake import BlockListener
from edgebear.runtime.loop import Loop
from edgebear.runtime.result import Result
from edgebear.runtime.view import PlantView

REPLAY_BLOCKS = 16  # of a lone source in each turn, so that the stages get batches


@contextmanager
def dispatched(
    plant: Plant,
    loop: Loop,
    form: str | None,
    only_changes: bool = False,
    pace: float | None = None,
    listener: BlockListener | None = None,
) -> Iterator[Iterator[Result]]:
    """Gives the loop's results, each after it has been sent. `form` is that of standard output."""
    view = PlantView(loop, pace)
    with ExitStack() as stack:
        outputs: list[Output] = [stack.enter_context(closing(Printer(form, only_changes, view)))] if form else []
        for implementation, setting in _output_settings(plant, view):
            outputs.append(stack.enter_context(closing(open_output(implementation, setting, view))))
        stack.callback(loop.store)  # before the outputs close, so that they can send the last of it
        yield _sent(loop, outputs, pace, listener)


def _sent(loop: Loop, outputs: list[Output], pace: float | None, listener: BlockListener | None) -> Iterator[Result]:
    start_s, judged, answered = time.monotonic(), set(), set()
    for result in loop.results(1 if pace or len(loop.sensors) > 1 else REPLAY_BLOCKS, listener):
        verdict = result.verdict
        if pace:
            loop.wait_until(start_s + verdict.offset_s / pace)
        for output in outputs:
            output.send(result)
        judged.add(verdict.sensor)
        if any(verdict.models.values()):
            answered.add(verdict.sensor)
        yield result
    for profile in (sensor.profile for sensor in loop.sensors):
        if profile.name not in (answered if profile.chose_models else judged):
            require_window(profile.name, profile.models, 0)


def _output_settings(plant: Plant, view: PlantView) -> Iterator[tuple[str, object]]:
    for each in fields(plant):
        option, setting = each.metadata.get("option"), getattr(plant, each.name)
        if option and option.output and setting not in (None, []):
            yield option.output, setting if isinstance(setting, list) else str(setting)
    if view.state_folder:
        yield "control:ControlSocket", str(view.state_folder)
    if address := os.environ.get("NOTIFY_SOCKET"):
        yield "systemd:Notifier", address
