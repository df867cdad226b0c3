"""Where verdicts go. A new output is one module, and one line in the table."""

from pkgutil import resolve_name
from typing import Protocol

from edgebear.verdict import Verdict

OUTPUTS = {
    "json": "json_lines:JsonLines",
    "text": "text_lines:TextLines",
    "live": "live_view:LiveView",
    "http": "http.server:HttpServer",
    "mqtt": "mqtt:MqttPublisher",
    "systemd": "systemd:SystemdNotifier",
}


class Output(Protocol):
    def send(self, verdict: Verdict) -> None:
        """Called by the loop, so one that can be held up does its work on a thread."""

    def close(self) -> None: ...


def open_output(name: str, *arguments: object) -> Output:
    """One that leaves the machine takes its setting and the watcher."""
    output: Output = resolve_name(f"{__name__}.{OUTPUTS[name]}")(*arguments)
    return output
