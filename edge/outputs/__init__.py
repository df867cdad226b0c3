"""Defines where verdicts go. A new output is one module, and one `setting` of `Plant`."""

from pkgutil import resolve_name
from typing import Protocol

from edgebear.runtime.result import Result


class Output(Protocol):
    def send(self, result: Result) -> None:
        """The loop calls this, so an output that can be held up does its work on a thread."""

    def close(self) -> None: ...


def open_output(implementation: str, *arguments: object) -> Output:
    """Imports the output only now, as most runs use few of them."""
    output: Output = resolve_name(f"{__name__}.{implementation}")(*arguments)
    return output
