"""Writes docs/cli.md from the commands themselves. `make docs` runs it."""

from collections.abc import Iterator
from typing import Any

import typer

from marketplace import resources
from marketplace.cli.main import app

INTRODUCTION = """\
# Command line

Every command exits with 0 for success, 1 for a refusal or failure, and 2 for wrong usage. Results
go to standard output and progress to standard error. With no terminal it never prompts: it acts on
`--yes`, or stops.

A command takes its registry from a page's URL or the lockfile, else from `--registry`,
`SANDMARKET_REGISTRY` or your last login. `SANDMARKET_TOKEN` stands in for a login.
"""


def reference_markdown() -> str:
    return INTRODUCTION + "\n".join(_sections(typer.main.get_command(app), []))


def _sections(command: Any, names: list[str]) -> Iterator[str]:
    if hasattr(command, "list_commands"):
        context = typer.Context(command)
        for name in command.list_commands(context):
            yield from _sections(command.get_command(context, name), [*names, name])
        return
    arguments = [_argument(p) for p in command.params if p.param_type_name == "argument"]
    yield f"\n## {' '.join(names)}\n\n{command.help or ''}\n"
    yield f"```text\n{' '.join(['sandmarket', *names, *arguments])}\n```\n"
    options = [p for p in command.params if p.param_type_name == "option" and not p.hidden]
    if options:
        yield "| Option | Meaning |\n|---|---|"
        yield from (f"| `{_option(option)}` | {option.help or ''} |" for option in options)


def _argument(argument: Any) -> str:
    name = (argument.metavar or argument.name).strip("[]").upper()
    name += "…" if argument.nargs == -1 and not name.endswith(("…", "...")) else ""
    return name if argument.required else f"[{name}]"


def _option(option: Any) -> str:
    value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
    return ", ".join(option.opts) + value


if __name__ == "__main__":
    (resources.DOCS / "cli.md").write_text(reference_markdown() + "\n", encoding="utf-8")
