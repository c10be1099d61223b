"""`sandmarket logout`: revoke the stored token, and forget it."""

import typer

from marketplace.cli.output import RegistryOption, say
from marketplace.core.base.findings import Failure
from marketplace.install.client import credentials
from marketplace.install.client.addresses import choose_registry, require_private_channel
from marketplace.install.client.login import revoke
from marketplace.install.client.registry import Registry

app = typer.Typer(add_completion=False)


@app.command()
def logout(registry: RegistryOption = None) -> None:
    """Revoke this machine's login."""
    site = Registry(choose_registry(registry))
    token = credentials.stored_token(site.url)
    if not token:
        say(f"Not logged in to {site.url}.")
        return
    credentials.store(site.url, None)
    try:
        require_private_channel(site.url)
        revoke(site, token)
    except Failure as problem:
        raise Failure(
            f"{problem} The login is forgotten here; revoke it at {site.url}/dashboard."
        ) from None
    say(f"Logged out of {site.url}.")
