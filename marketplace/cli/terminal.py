"""Lines of several colours, columns, and progress. As in `output`, controls are escaped."""

import shutil
import sys
import textwrap
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest

import typer

from marketplace.cli.output import say
from marketplace.core.base.text import one_line

Cell = str | tuple[str, str]  # text, or text with a colour, "bold" or "dim"

_PATIENCE = 0.7  # seconds before a transfer counts as slow
_WIDEST_COLUMN = 48


def line(*cells: Cell) -> None:
    typer.echo("".join(map(_styled, cells)).rstrip())


def heading(text: str) -> None:
    line()
    line((text, "bold"))


def columns(rows: Sequence[Sequence[Cell]], indent: int = 2) -> None:
    lengths = [[len(one_line(_text(cell))) for cell in row] for row in rows]
    widths = [
        max((length for length in column if length <= _WIDEST_COLUMN), default=0)
        for column in zip_longest(*lengths, fillvalue=0)
    ]
    for row, sizes in zip(rows, lengths, strict=True):
        gaps = (" " * (max(w - size, 0) + 2) for w, size in zip(widths, sizes, strict=False))
        line(" " * indent, *(part for pair in zip(row, gaps, strict=True) for part in pair))


def paragraph(text: str, style: str = "", indent: int = 0) -> None:
    """Wrapped for a terminal, and left on one line for a program."""
    width = min(shutil.get_terminal_size().columns, 100) - indent
    text = one_line(text)
    for part in textwrap.wrap(text, width, break_on_hyphens=False) if _watched() else [text]:
        line(" " * indent, (part, style))


def note(message: str) -> None:
    say(one_line(message), colour="yellow", err=True)


@contextmanager
def progress(activity: str) -> Iterator[Callable[[int], object]]:
    """Silent while things are quick. Yields a function to tell of bytes received."""
    received: list[int] = []
    done = threading.Event()
    watcher = threading.Thread(target=_report, args=(one_line(activity), received, done))
    watcher.start()
    try:
        yield received.append
    finally:
        done.set()
        watcher.join()


def _report(activity: str, received: list[int], done: threading.Event) -> None:
    if done.wait(_PATIENCE):
        return
    if not sys.stderr.isatty():
        say(f"{activity}…", err=True)
        return
    from rich.console import Console
    from rich.filesize import decimal
    from rich.text import Text

    with Console(stderr=True).status(Text(activity)) as status:
        while not done.wait(0.1):
            status.update(Text(f"{activity}  {decimal(sum(received)) if received else ''}"))


def _watched() -> bool:
    return sys.stdout.isatty()


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell[0]


def _styled(cell: Cell) -> str:
    text, style = one_line(_text(cell)), "" if isinstance(cell, str) else cell[1]
    if not style or not text:
        return text
    if style in ("bold", "dim"):
        return typer.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
    return typer.style(text, fg=style)
