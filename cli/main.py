"""Defines the `edgebear` program."""

import io
import logging
import os
import sys
from typing import Annotated

import typer

import edgebear
from edgebear.cli import (
    analyze,
    answering,
    assess,
    bench,
    data,
    doctor,
    evaluate,
    export,
    importing,
    record,
    reproduce,
    run,
    service,
    train,
)
from edgebear.errors import EdgebearError
from edgebear.system.allocation import keep_freed_memory

app = typer.Typer(
    help="Bearing-health models that run on the machine itself.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",  # Rich's own markup would take the brackets of [HOST:]PORT[/PREFIX] for tags
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"edgebear {edgebear.__version__}")
        raise typer.Exit


@app.callback()
def _program_options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


for command in (
    run.run,
    analyze.analyze,
    record.record,
    service.service,
    answering.acknowledge,
    answering.relearn,
    export.export,
    bench.bench,
    train.train,
    evaluate.evaluate,
    reproduce.reproduce,
    assess.assess,
    doctor.doctor,
):
    app.command()(command)
app.command("import")(importing.import_network)
app.command("reset", help="Do the same as relearn.")(answering.relearn)
app.add_typer(data.app, name="data")

# Typer exports only this subclass of its usage error.
UsageError: type[Exception] = next(kind for kind in typer.BadParameter.__mro__ if kind.__name__ == "UsageError")


def main() -> None:
    """Results go to stdout and all else to stderr. A user's mistake gets one line, and no traceback."""
    log = logging.getLogger("edgebear")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the locale
    keep_freed_memory()
    # Our matrices are small, and after each product OpenBLAS's other threads would spin, doubling the CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except UsageError as error:
        log.error("%s. See --help.", error.format_message().rstrip("."))  # type: ignore[attr-defined]
        sys.exit(2)
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except EdgebearError as error:
        log.error(error)
        sys.exit(1)
    except OSError as error:
        log.error(
            "%s: %s. Check the path, its permissions and the disk.",
            error.filename or "edgebear",
            error.strerror or error,
        )
        sys.exit(1)
