"""Runs every shipped model's self-check on every back end, for `edgebear doctor`."""

from collections.abc import Iterator
from dataclasses import dataclass

from edgebear.config.models import shipped_models
from edgebear.errors import EdgebearError
from edgebear.inference import backends
from edgebear.inference.bundle import Bundle
from edgebear.inference.model import Model


@dataclass(frozen=True)
class CheckResult:
    backend: str
    subject: str
    outcome: str
    """This is `passed`, `FAILED` or `unavailable`."""
    detail: str


def check_backends() -> Iterator[CheckResult]:
    """Runs each shipped model's self-check on each back end, in each precision."""
    for backend, entry in backends.BACKENDS.items():
        if reason := backends.why_unavailable(backend):
            yield CheckResult(backend, "", "unavailable", reason)
            continue
        for name in shipped_models():
            for precision in entry.precisions:
                yield _check(backend, name, precision)


def _check(backend: str, name: str, precision: str) -> CheckResult:
    subject = f"{name} {precision}"
    try:
        model = Model(Bundle.open(name), backend, precision)
    except EdgebearError as error:
        return CheckResult(backend, subject, "FAILED", str(error))
    return CheckResult(backend, subject, "passed", f"deviation {model.check_deviation:.1e}; {model.runner.description}")
