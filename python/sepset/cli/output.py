"""Results on stdout, and progress on stderr."""

from __future__ import annotations

import contextlib
import math
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ..display import Sheet, block_bar

if TYPE_CHECKING:
    from ..method import Progress
    from ..results import Answer

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, at full precision.")

_SECONDS_BEFORE_A_BAR = 0.5


def print_sheet(sheet: Sheet) -> None:
    """Every row; on a terminal, with bars."""
    encoding = sys.stdout.encoding or "utf-8"
    bars = sys.stdout.isatty() and encoding.lower().startswith("utf")
    text = sheet.text(limit=None, draw_bar=block_bar if bars else None)
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def print_json(document: dict[str, Any]) -> None:
    import json

    click.echo(json.dumps(document, allow_nan=False))


def finite(value: Any) -> Any:
    """JSON has no NaN or infinity; they become null."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def answer_json(answer: Answer) -> dict[str, Any]:
    """What the JSON of every answer about probabilities ends with."""
    figures = {name: finite(value) for name, value in vars(answer.diagnostics).items() if value is not None}
    return {"log_evidence": finite(answer.log_evidence), "exact": answer.exact, "diagnostics": figures}


@contextlib.contextmanager
def progress_bar(description: str, *, beside_stdout: bool = False) -> Iterator[Progress | None]:
    """A callback that draws a bar once the work has proved long; None unless stderr is a terminal.

    Work that writes to stdout as it goes gets no bar where both would share the terminal.
    """
    if not sys.stderr.isatty() or (beside_stdout and sys.stdout.isatty()):
        yield None
        return
    start = time.monotonic()
    bar = None

    def update(fraction: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - start > _SECONDS_BEFORE_A_BAR:
            bar = stack.enter_context(_new_bar())
            bar.add_task(description, total=1, completed=fraction)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=fraction)

    with contextlib.ExitStack() as stack:
        yield update


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import Progress

    class CursorKept(Console):
        """A signal ends the process at once, and would leave a hidden cursor hidden."""

        def show_cursor(self, show: bool = True) -> bool:
            return False

    return Progress(console=CursorKept(stderr=True), transient=True, redirect_stdout=False)
