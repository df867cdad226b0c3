"""One verdict a line, as JSON, for programs."""

import json

from edgebear.verdict import Verdict


class JsonLines:
    def send(self, verdict: Verdict) -> None:
        print(json.dumps(verdict, default=vars, allow_nan=False), flush=True)

    def close(self) -> None:
        pass
