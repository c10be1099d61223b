"""`sandmarket preview`: the real site, on scratch storage, with one folder in it."""

from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.output import FolderArgument, say
from marketplace.core.base.findings import Failure

app = typer.Typer(add_completion=False)

HOST = "127.0.0.1"


@app.command()
def preview(
    folder: FolderArgument = Path(),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 0,
) -> None:
    """Show a package's page, diagram and card from its folder, following your edits."""
    # Imported late: the site may not be installed, and Django must find the scratch settings.
    from marketplace.site.ops.preview.scratch import scratch_site

    with scratch_site():
        _serve(folder.resolve(), port)


def _serve(folder: Path, port: int) -> None:
    from django.conf import settings
    from django.core.servers.basehttp import run
    from django.core.wsgi import get_wsgi_application

    settings.PREVIEW_FOLDER = folder
    application = get_wsgi_application()

    from marketplace.site.common.database import migrate

    migrate()
    try:
        run(HOST, port, application, threading=True, on_bind=_announce)
    except OSError as problem:
        raise Failure(f"Cannot listen on port {port}: {problem.strerror}") from None


def _announce(port: object) -> None:
    say(f"Previewing at http://{HOST}:{port}/ (Ctrl+C stops it)")
