"""How a command ends: one sentence and an exit code for each kind of failure."""

import os
import signal
from typing import NoReturn

import click

from ..display import printable
from ..errors import ImpossibleEvidence, ModelError, NoEstimate, QueryError, SepsetError, TooExpensive
from ..files import remove_temporary_files
from .wording import in_options

# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
CLOSED_PIPE = 141

_FAILURES: dict[int, tuple[tuple[type[BaseException], ...], str]] = {
    2: ((click.UsageError, QueryError), "a wrong option, name or state"),
    3: ((ModelError,), "an invalid model or a malformed file"),
    4: ((ImpossibleEvidence,), "impossible evidence"),
    5: ((TooExpensive, MemoryError), "too expensive for the limits on memory or time"),
    6: ((NoEstimate,), "a sampler ended with no estimate"),
    1: ((OSError, ImportError, SepsetError), "a file cannot be read or written, or an extra is missing"),
}

EXIT_CODES_HELP = "\n".join(
    [
        "\b\nExit codes:",
        "    0  success",
        *(f"{code:5}  {meaning}" for code, (_, meaning) in sorted(_FAILURES.items())),
        f"{INTERRUPTED:5}  interrupted",
        f"{CLOSED_PIPE:5}  the reader closed the pipe",
    ]
)


def end_at_signals() -> None:
    """From now on, end at once when asked to. A signal that is ignored, as under nohup, stays so."""
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _end)


def _end(number: int, _frame: object) -> NoReturn:
    # An exception that is raised in an import, a finaliser or a lock can be lost, or leave a deadlock.
    try:
        remove_temporary_files()
        if os.isatty(2):
            os.write(2, b"\n")
    finally:
        os._exit(128 + number)


def say(message: str) -> None:
    """One line on stderr."""
    click.echo(f"sepset: {printable(message)}", err=True)


def report(error: BaseException) -> int:
    """Say what went wrong and give the exit code. An error of no known kind is a bug, and is raised again."""
    if isinstance(error, click.Abort | KeyboardInterrupt):
        return INTERRUPTED
    for code, (kinds, _) in _FAILURES.items():
        if isinstance(error, kinds):
            say(_sentence(error))
            return code
    raise error


def _sentence(error: BaseException) -> str:
    if isinstance(error, click.UsageError):
        message = " ".join(error.format_message().split())
        return message[:1].lower() + message[1:]
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    return in_options(error) if isinstance(error, SepsetError) else str(error)
