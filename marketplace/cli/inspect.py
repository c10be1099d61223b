"""`sandmarket inspect`: what the code in a `.sandcastle/` folder does."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import typer

from marketplace.cli.output import FolderArgument, JsonOption, print_json, say
from marketplace.packages.text import one_line
from marketplace.workflows.analysis.analyse import analyse
from marketplace.workflows.working_folder import project_root, settings_of, workflow_files

app = typer.Typer(add_completion=False)


@app.command()
def inspect(folder: FolderArgument = Path(), as_json: JsonOption = False) -> None:
    """Report what a workflow's code runs, without running it. Needs no manifest."""
    root = project_root(folder)
    files, _ = workflow_files(root)
    found = analyse(files, settings_of(root, files)).to_json()
    if as_json:
        print_json(found)
    else:
        _print_report(found)


def _print_report(found: dict[str, Any]) -> None:
    say(found["entrypoint"], bold=True)
    # What was not followed may hold more of anything.
    nothing = "none found in the code that was followed" if found["unresolved"] else "none found"

    def section(title: str, rows: Iterable[tuple[str, dict[str, Any]]], colour: str | None) -> None:
        lines = [(one_line(text), f"{at['file']}:{at['line']}") for text, at in rows]
        say(
            f"\n{title}" + ("" if lines else f": {nothing}"),
            bold=True,
            colour=colour if lines else None,
        )
        width = min(max((len(text) for text, _ in lines), default=0), 60)
        for text, place in lines:
            say(f"  {text:<{width}}  {place}")

    hooks = found["hooks"]
    on_host = [(f"hook: {hook['command']}", hook) for hook in hooks if hook["side"] == "host"]
    on_host += [(f"{one['kind']}: {one['detail']}", one) for one in found["hostAccess"]]
    inside = [(f"image: {image['name']}", image) for image in found["sandboxImages"]]
    inside += [(f"hook: {hook['command']}", hook) for hook in hooks if hook["side"] == "sandbox"]
    inside += [(f"prompt: {block['command']}", block) for block in found["shellBlocks"]]
    inside += [(f"exec: {one['command']}", one) for one in found["sandboxCommands"]]
    section("Agents", ((_agent(agent), agent) for agent in found["agents"]), None)
    section("On your machine", on_host, "yellow")
    section("In the sandbox", inside, None)
    if found["unresolved"]:
        section("Could not be followed", ((one["what"], one) for one in found["unresolved"]), "red")
    say()
    for title, key in (
        ("Sandboxes", "sandboxProviders"),
        ("Variables", "env"),
        ("npm packages", "npmPackages"),
    ):
        say(f"{title}: {', '.join(found[key]) or nothing}")


def _agent(agent: dict[str, Any]) -> str:
    provider = agent["provider"] or "provider chosen at run time"
    model = agent["model"] or "model chosen at run time"
    return f"{agent['role']}: {provider}, {model}" + (", in parallel" if agent["parallel"] else "")
