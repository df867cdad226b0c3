"""Standard output, whose reader may stall. A replay then waits for it, and a live sensor does not."""

import contextlib
import queue
import sys
import threading

from edgebear.outputs import open_output
from edgebear.runtime.result import Result
from edgebear.runtime.view import PlantView

FORMS = {"json": "json_lines:JsonLines", "text": "text_lines:TextLines", "live": "live_view:LiveView"}
BACKLOG = 1000
LAST_WAIT_S = 0.3


class Printer:
    def __init__(self, form: str, only_changes: bool, view: PlantView) -> None:
        self._output, self._only_changes, self._view = open_output(FORMS[form]), only_changes, view
        self._statuses: dict[tuple[str, str], str] = {}
        self._queue: queue.Queue[Result | None] = queue.Queue(BACKLOG)
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="printer", daemon=True)
        self._thread.start()

    def send(self, result: Result) -> None:
        verdict = result.verdict
        if self._error:
            raise self._error
        key = verdict.sensor, verdict.channel
        if not self._only_changes or self._statuses.get(key) != verdict.status:
            self._statuses[key] = verdict.status
            self._put(result, may_wait=not self._view.is_live)

    def close(self) -> None:
        is_told_to_stop = isinstance(sys.exc_info()[1], SystemExit | KeyboardInterrupt)
        self._put(None, may_wait=not is_told_to_stop)
        self._thread.join(LAST_WAIT_S if is_told_to_stop else None)
        if self._error and not sys.exc_info()[1]:
            raise self._error

    def _put(self, result: Result | None, may_wait: bool) -> None:
        if not may_wait and self._queue.full():
            with contextlib.suppress(queue.Empty):
                self._queue.get_nowait()  # the oldest gives way, and the history still has each change
        self._queue.put(result)

    def _run(self) -> None:
        with contextlib.closing(self._output):
            while result := self._queue.get():
                try:
                    if not self._error:
                        self._output.send(result)
                except Exception as error:  # the loop raises it
                    self._error = error
