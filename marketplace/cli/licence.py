"""Choosing the licence of a new manifest, for `init` and `deck init`."""

from typing import Annotated

import typer

from marketplace.cli.output import has_terminal, say
from marketplace.core.base.licence_files import ProjectLicence
from marketplace.core.base.licences import ALL_RIGHTS_RESERVED, licence_problem
from marketplace.core.base.text import quoted


def _checked(licence: str | None) -> str | None:
    if licence is not None and (problem := licence_problem(licence)):
        raise typer.BadParameter(f"{quoted(licence)} {problem}.")
    return licence


LicenceOption = Annotated[
    str | None,
    typer.Option(
        "--license",
        metavar="SPDX",
        callback=_checked,
        help="By default, the one that the project states, or else all rights reserved.",
    ),
]


def choose_licence(found: ProjectLicence, yes: bool) -> str:
    default = found.licence or ALL_RIGHTS_RESERVED
    if found.licence or yes or not has_terminal():
        return default
    say(found.reason, err=True)
    question = "Licence (an SPDX identifier, such as MIT)"
    return str(typer.prompt(question, default=default, value_proc=_checked, err=True))


def explain_licence(licence: str, found: ProjectLicence, manifest: str) -> None:
    is_default = licence == (found.licence or ALL_RIGHTS_RESERVED)
    say(f"The licence is {licence}. {found.reason if is_default else ''}".strip())
    if licence == ALL_RIGHTS_RESERVED:
        say(f'Others must ask you before they use it. To allow more, set "license" in {manifest}.')
