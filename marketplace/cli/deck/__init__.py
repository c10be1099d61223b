"""`sandmarket deck`: a Jennifer project's manifest, lockfile and vendor tree."""

from collections.abc import Callable

import typer

from marketplace.cli.deck import apps, edit, install, pack, show
from marketplace.cli.deck.install import add_and_install
from marketplace.cli.output import RegistryOption

__all__ = ["add_and_install", "app"]

app = typer.Typer(add_completion=False, no_args_is_help=True)


def _panel(title: str, *verbs: Callable[..., None]) -> None:
    for verb in verbs:
        app.command(verb.__name__.rstrip("_"), rich_help_panel=title)(verb)


_panel("The manifest", edit.init, edit.add, edit.remove, edit.conflict, edit.engine)
_panel("The manifest", edit.source, edit.registry)
_panel("Installing", install.install, install.update, show.list_, show.check, show.query)
_panel("Publishing", pack.pack)
app.command("search", hidden=True)(show.query)
app.add_typer(apps.app, name="app", rich_help_panel="Installing")


@app.callback()
def deck(context: typer.Context, registry: RegistryOption = None) -> None:
    """Manage the Jennifer decks of the project in this folder."""
    # As in jvc, --registry may come before the verb too.
    given = {"registry": registry}
    context.default_map = {
        **dict.fromkeys(["install", "update", "query", "search"], given),
        "app": dict.fromkeys(["install", "update"], given),
    }
