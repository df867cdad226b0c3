"""Where verdicts go. A new output is one module, and one line in the table."""

from pkgutil import resolve_name
from typing import Protocol

from edgebear.verdict import Verdict

OUTPUTS = {"json": "json_lines:JsonLines", "text": "text_lines:TextLines", "live": "live_view:LiveView"}


class Output(Protocol):
    def send(self, verdict: Verdict) -> None: ...

    def close(self) -> None: ...


def open_output(name: str) -> Output:
    output: Output = resolve_name(f"{__name__}.{OUTPUTS[name]}")()
    return output
