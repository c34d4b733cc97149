"""The `sepset` command: a thin layer over the Python API, with one module for each command."""

from __future__ import annotations

import os
import sys
import warnings
from importlib import import_module
from typing import Any, NoReturn

import click

from .. import __version__
from .._core.model import suggest
from ..errors import SepsetError
from .exits import CLOSED_PIPE, EXIT_CODES_HELP, end_at_signals, report, say
from .wording import name_options

COMMANDS = ["query", "mpe", "sample", "batch", "filter", "info", "convert", "plot"]


class Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = import_module(f".{cmd_name}", __name__).command
            return command
        if ctx.resilient_parsing:
            return None
        raise click.UsageError(f"there is no command {cmd_name!r}; {suggest(cmd_name, COMMANDS)}")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # Caught here, because Click would give it the exit code of a failure.
            ctx.exit(CLOSED_PIPE)
        except SepsetError as error:
            command = self.get_command(ctx, ctx.invoked_subcommand or "") or self
            flags = [flag for option in command.params for flag in option.opts if flag.startswith("-")]
            name_options(error, {flag.lstrip("-").replace("-", "_"): flag for flag in flags})
            raise


@click.group(
    cls=Commands,
    invoke_without_command=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=EXIT_CODES_HELP,
)
@click.version_option(__version__, message="sepset %(version)s")
@click.pass_context
def sepset(ctx: click.Context) -> None:
    """Update beliefs in discrete Bayesian networks.

    \b
      sepset query asia -e xray=yes
      sepset query alarm.bif HYPOVOLEMIA -e BP=LOW --method gibbs --json
      sepset batch alarm.bif cases.csv -t HYPOVOLEMIA -o scored.csv

    NETWORK is a model file or the name of a built-in example. Results go to stdout and messages to stderr.
    `sepset COMMAND --help` lists a command's options.
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def run(arguments: list[str]) -> int:
    """Run one command and give its exit code."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(str(message))
            return sepset.main(arguments, prog_name="sepset", standalone_mode=False) or 0
    except (Exception, KeyboardInterrupt) as error:
        # Bytes that are no text can name a file, but the core takes only text for any other name.
        garbled = [word for word in arguments if word.encode(errors="replace").decode() != word]
        if garbled and isinstance(error, TypeError | UnicodeError):
            return report(click.UsageError(f"{garbled[0]!r} is not {sys.getfilesystemencoding()} text"))
        return report(error)


def main() -> NoReturn:
    end_at_signals()
    with open(os.devnull, "w") as nowhere:
        # A stream that was closed at the start is None.
        sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
        code = run(sys.argv[1:])
        if code:
            # Whatever is still buffered cannot be written, or is part of no answer.
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
    sys.exit(code)
