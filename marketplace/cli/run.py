"""`sandmarket run`: the only command that executes a workflow. Its own words go to stderr."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from marketplace.cli.doctor import NameArgument, find_workflows, show_checks
from marketplace.cli.output import has_terminal, say
from marketplace.cli.terminal import note
from marketplace.core.base.findings import Failure
from marketplace.core.base.text import one_line
from marketplace.core.workflows.env_file import ENV_FILE
from marketplace.install import policy
from marketplace.install.workflows.running import keys, programs
from marketplace.install.workflows.running.checks import check_all, check_allowed
from marketplace.install.workflows.running.keys import Keys, Need
from marketplace.install.workflows.running.local import Local
from marketplace.install.workflows.running.workflow import Check, Workflow

app = typer.Typer(add_completion=False)

_ARGUMENTS = "workflow arguments"


class PassingArguments(TyperCommand):
    """Keeps what follows `--` from the parser, which would take its first word for NAME."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_ARGUMENTS] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- ARGS...]"]


@app.command(cls=PassingArguments, context_settings={"allow_extra_args": True})
def run(
    context: typer.Context,
    name: NameArgument = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do each missing step without asking.")
    ] = False,
    no_checks: Annotated[
        bool, typer.Option("--no-checks", help="Start at once. Conflicts are still refused.")
    ] = False,
) -> None:
    """Offer to set up what a workflow lacks, then run it with the arguments after --."""
    root, found = find_workflows(name)
    if len(found) > 1:
        short = [each.workflow.name for each in found]
        is_clear = len(set(short)) == len(short)
        names = ", ".join(short if is_clear else (it.handle or it.workflow.name for it in found))
        raise Failure(f"Name the workflow to run, or give its handle: {names}.")
    local, arguments = found[0], [*context.args, *context.meta[_ARGUMENTS]]
    workflow = local.workflow
    if local.file_checks:
        show_checks(local.file_checks, err=True)
        raise Failure("Nothing was started.")
    if no_checks:
        if policy.read_policy(root) != policy.Policy():
            note(f"With --no-checks, it starts whether or not {policy.NAME} allows it.")
    elif refusals := check_allowed(root, local, note):
        show_checks(refusals, err=True)
        raise Failure("Nothing was started. `sandmarket check` refuses this too.")
    if not arguments and (required := workflow.usage(required=True)):
        say(f"It takes arguments: sandmarket run {workflow.name} -- {required}", err=True)
    environment = dict(os.environ)
    environment |= Keys(root, workflow, environment).for_the_code()
    if not no_checks:
        _set_up(root, local, environment, yes)
    programs.start(root, [*workflow.command(root), *arguments], environment)


def _set_up(root: Path, local: Local, environment: dict[str, str], yes: bool) -> None:
    """Make every check hold. What cannot be mended here stops it before any step is taken."""
    workflow = local.workflow
    if not (failed := _failures(root, local, environment)):
        return
    show_checks(failed, err=True)
    known = Keys(root, workflow, environment)
    can_get_keys = has_terminal() or all(map(known.known_lines, known.unmet()))
    if not all(can_get_keys if check.code == "env" else check.steps for check in failed):
        raise Failure("Nothing was started. Mend what is above, or pass --no-checks.")
    if not yes and not has_terminal():
        raise Failure("Nothing was started. There is no terminal to ask in, so pass --yes.")
    for check in failed:
        if check.code == "env":
            _get_keys(root, workflow, environment, yes)
        for step in check.steps:
            _confirm(f"Run `{step}`?", yes)
            say(f"$ {step}", colour="cyan", err=True)
            if step.action:
                step.action()
            else:
                programs.run_step(root, step.words)
    if failed := _failures(root, local, environment):
        show_checks(failed, err=True)
        raise Failure("Nothing was started. Mend what is above, or pass --no-checks.")


def _failures(root: Path, local: Local, environment: dict[str, str]) -> list[Check]:
    return [check for check in check_all(root, local, environment) if not check.ok]


def _get_keys(root: Path, workflow: Workflow, environment: dict[str, str], yes: bool) -> None:
    """A value that only the code reads is not saved, since the file goes to the agents."""
    for need in Keys(root, workflow, environment).unmet():
        known = Keys(root, workflow, environment)
        if lines := known.known_lines(need):
            [(name, value)] = lines.items()
            source = "" if value else "your shell's "
            _confirm(f"Give {source}{name} to the sandbox, by a line in {ENV_FILE}?", yes)
        else:
            lines = _ask(known, need)
        if need.in_sandbox:
            keys.save(root, known.defaults() | lines)
            say(f"Wrote {', '.join(lines)} to {ENV_FILE}.", err=True)
            environment |= Keys(root, workflow, environment).for_the_code()
        else:
            environment |= lines


def _ask(known: Keys, need: Need) -> dict[str, str]:
    for name in need.names:
        if description := known.description(name):
            say(one_line(description), err=True)
        hidden = keys.is_secret(need, name)
        hints = ["not shown"] * hidden
        hints += [
            f"Enter to give {other}" for other in need.names[need.names.index(name) + 1 :][:1]
        ]
        prompt = name + f" ({'; '.join(hints)})" * bool(hints)
        typed = typer.prompt(prompt, default="", show_default=False, hide_input=hidden, err=True)
        if value := typed.strip():
            return {name: value}
    raise Failure(f"Nothing was started, because it needs {need}.")


def _confirm(question: str, yes: bool) -> None:
    if not yes and not typer.confirm(one_line(question), default=True, err=True):
        raise Failure("Nothing was started.")
