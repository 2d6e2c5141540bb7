"""The `rast` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import logging
import os
import sys
from collections.abc import Sequence

import typer

from .. import __version__
from ..support.extras import MissingExtraError, is_installed, not_in_slim_install
from . import annotate, data, demo, evaluate, export, grade, rewrite, serve, sql, train

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (rewrite.rewrite, evaluate.evaluate, train.train, export.export, demo.demo, annotate.annotate):
    app.command()(command)
app.command()(grade.grade)
app.command()(serve.serve)
app.add_typer(data.app, name="data")
app.add_typer(sql.app, name="sql")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"rast {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version."),
) -> None:
    """Make the last utterance of a dialogue stand alone."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A user's mistake gives one line; set RAST_DEBUG=1 for the traceback."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger, handler = logging.getLogger("rast"), logging.StreamHandler()
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.WARNING)
    logger.addHandler(handler)
    try:
        return app(arguments, prog_name="rast", standalone_mode=False) or 0
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)
    except ModuleNotFoundError as error:
        if is_installed("torch") or os.environ.get("RAST_DEBUG"):
            raise
        return _fail(str(not_in_slim_install(str(error.name).partition(".")[0])), 1)
    except (ValueError, OSError, MissingExtraError) as error:
        if os.environ.get("RAST_DEBUG"):
            raise
        return _fail(
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error), 1
        )
    finally:
        logger.removeHandler(handler)


def _fail(message: str, status: int) -> int:
    if message:
        print("error:", *message.split(), file=sys.stderr)
    return status
