"""The arguments that several verbs take."""

from typing import Annotated

import typer

from marketplace.core.base.versions import is_version
from marketplace.core.decks.engines import Engine
from marketplace.install.decks.resolve import installed_engine

DeckArgument = Annotated[str, typer.Argument(metavar="DECK", help="Such as @acme/tool.")]
ConstraintArgument = Annotated[
    str, typer.Argument(metavar="[CONSTRAINT]", help='Such as "^1.2".', show_default=False)
]
DevOption = Annotated[bool, typer.Option("--dev", help="Include the development decks.")]
OfflineOption = Annotated[bool, typer.Option("--offline", help="Use only what is in the cache.")]
EngineOption = Annotated[
    str | None,
    typer.Option(
        "--engine",
        metavar="NAME@VERSION",
        help="The interpreter to check against. By default, the installed one.",
    ),
]


def choose_engine(option: str | None) -> Engine | None:
    if option is None:
        return installed_engine()
    name, _, version = option.partition("@")
    version = version.removeprefix("v")
    if not name or not (is_version(version) or version == "dev"):
        raise typer.BadParameter("Write one such as jennifer@0.25.0.", param_hint="--engine")
    return Engine(name, version)
