"""Prints one verdict a line, as JSON, for programs."""

from edgebear.runtime.result import Result


class JsonLines:
    def send(self, result: Result) -> None:
        print(result.verdict.to_json(), flush=True)

    def close(self) -> None:
        pass
