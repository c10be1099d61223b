"""The `sandmarket` command. Exit 0 for success, 1 for a refusal or failure, 2 for wrong usage."""

import atexit
import difflib
import gc
import importlib.util
import io
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from marketplace.cli.output import print_error, print_findings
from marketplace.cli.verbs import SITE_VERBS, VERBS
from marketplace.core.base.findings import Failure, InvalidPackage

_INTERRUPTED = 130  # typer's status after Ctrl+C
_PANELS = {verb: panel for panel, verbs in VERBS.items() for verb in verbs}


class LazyVerbs(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(_PANELS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _PANELS:
            near = difflib.get_close_matches(cmd_name, _PANELS, 1)
            if near and not ctx.resilient_parsing:
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
            return None
        command: Any = typer.main.get_command(
            importlib.import_module(f"marketplace.cli.{cmd_name}").app
        )
        command.name, command.rich_help_panel = cmd_name, _PANELS[cmd_name]
        return command


app = typer.Typer(cls=LazyVerbs, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"sandmarket {version('sandmarket')}")
        raise typer.Exit


@app.callback()
def sandmarket(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find, install and publish Sandcastle workflows and Jennifer decks."""
    verb = context.invoked_subcommand
    if verb not in SITE_VERBS:
        return
    gc.set_threshold(50_000, 10, 10)  # these run for long, so their garbage must not pile up
    if not importlib.util.find_spec("marketplace.site"):
        raise Failure(f"`{verb}` needs the site. Add it with:\n{_command_to_add_site()}")


def _command_to_add_site() -> str:
    """The light wheel's metadata names the whole one. The same installer replaces it."""
    from importlib.metadata import distribution  # slow to load

    installed = distribution("sandmarket")
    urls = dict(line.split(", ", 1) for line in installed.metadata.get_all("Project-URL", []))
    address = urls["Site"]
    if site := urls.get("Private registry"):  # an installer cannot log in, so it needs a key
        from marketplace.install.client.registry import Registry  # slow to load

        reply = Registry(site).request("HEAD", address.removeprefix(site))
        address = shlex.quote(site + reply.headers["Content-Location"])
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return f"pipx install --force {address}"
    if (installed.read_text("INSTALLER") or "").strip() != "uv":
        return f"pip install --force-reinstall {address}"
    if os.environ.get("VIRTUAL_ENV") == sys.prefix:
        return f"uv pip install {address}"
    return f"uv tool install --force {address}"


def main() -> None:
    gc.set_threshold(3_000_000, 0, 0)  # analysis makes many objects, and most live to the end
    atexit.register(gc.freeze)  # or Python would look through them all, and free them one by one
    # Or Windows would prefer a git.exe in the working folder, which may be a stranger's package.
    os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows lacks most characters
    try:
        app(prog_name="sandmarket")
    except InvalidPackage as refusal:
        print_findings(refusal.findings, err=True)
        sys.exit(1)
    except (Failure, OSError) as failure:
        print_error(str(failure))
        sys.exit(1)
    except SystemExit as leaving:
        if leaving.code == _INTERRUPTED:  # Python would first wait for downloads in other threads
            sys.stdout.flush()
            os._exit(_INTERRUPTED)
        raise
