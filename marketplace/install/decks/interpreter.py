"""The Jennifer interpreter that decks are checked against."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from marketplace.core.base.failure import Failure
from marketplace.core.base.text import one_line, quoted
from marketplace.core.base.versions import is_version
from marketplace.core.decks import engines
from marketplace.core.decks.engines import Engine
from marketplace.install.decks.records import Record

_SECONDS = 10


def installed_engine() -> Engine | None:
    named = os.environ.get("JVC_JENNIFER")
    program = next(filter(None, map(shutil.which, [named] if named else engines.KNOWN)), None)
    if program is None:
        if named:
            raise Failure(f"JVC_JENNIFER is {quoted(named)}, which is not a program.")
        return None
    try:
        printed = subprocess.check_output(
            [program, "version"], stdin=subprocess.DEVNULL, timeout=_SECONDS, errors="replace"
        )
    except (OSError, subprocess.SubprocessError):
        raise Failure(f"`{program} version` failed. Pass --engine NAME@VERSION.") from None
    words = (word.removeprefix("v") for word in printed.split())
    name = engines.TINY if Path(program).name.startswith(engines.TINY) else engines.FULL
    return Engine(name, next(filter(is_version, words), ""))


def misfits(
    engine: Engine, root: str, own: Mapping[str, str], decks: Iterable[Record]
) -> list[str]:
    """A line for the root, whose table is `own`, and for each deck that the engine cannot run."""
    tables = {root: own} | {str(deck): deck.engines for deck in decks}
    return [
        one_line(f"{who} needs {engines.describe(table)}")
        for who, table in tables.items()
        if not engine.runs(table)
    ]


def require_command_name(command: str) -> None:
    """Asking the interpreter its version must never run a package's script in its place."""
    if Path(command).stem.lower() in engines.KNOWN and not command.endswith(".j"):
        raise Failure(f"Its command is named {quoted(command)}, which would hide the interpreter.")
