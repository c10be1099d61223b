"""A workflow's arguments, as they are written after a command."""

import re
from collections.abc import Iterable
from typing import Any

# `TASK`, `FILE...`, `--dry-run` or `--branch NAME`. No shell gives any of these a meaning.
ARGUMENT = re.compile(r"[\w-][\w./-]{0,59}(?: [\w./-]{1,60})?", re.A)


def usage(arguments: Iterable[dict[str, Any]]) -> str:
    """Takes an analysis's `arguments`. Optional ones are in brackets."""
    return " ".join(
        argument["name"] if argument.get("required") else f"[{argument['name']}]"
        for argument in arguments
        if ARGUMENT.fullmatch(argument["name"])
    )
