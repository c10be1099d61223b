"""The table of results."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table


@dataclass(frozen=True)
class Row:
    """One comparison. In `ours` and `theirs`, less is better."""

    work: str
    peer: str  # with its version
    ours: float
    theirs: float
    target: float | None = None  # the ratio to reach; a row without one only informs
    unit: str = "ms"

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def falls_short(self) -> bool:
        return self.target is not None and self.ratio < self.target


def print_table(rows: Sequence[Row]) -> None:
    figures = [Column(name, justify="right") for name in ("Ours", "Theirs", "Ratio", "Target")]
    table = Table("Work", "Peer", *figures, "Result", box=box.MARKDOWN)
    for row in rows:
        verdict = (f"{row.target:.3g}x", "SHORT" if row.falls_short else "ok") if row.target else ()
        measured = (f"{value:.2f} {row.unit}" for value in (row.ours, row.theirs))
        table.add_row(row.work, row.peer, *measured, f"{row.ratio:.2f}x", *verdict)
    Console(width=200, markup=False, highlight=False).print(table)


def print_method(seed: int) -> None:
    machine = f"{_hardware()}, Python {platform.python_version()}"
    print(f"Medians unless a row says otherwise, seed {seed}. {machine}.")


def _hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"
