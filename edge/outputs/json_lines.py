"""One verdict a line, as JSON, for programs."""

from edgebear.verdict import Verdict


class JsonLines:
    def send(self, verdict: Verdict) -> None:
        print(verdict.to_json(), flush=True)

    def close(self) -> None:
        pass
