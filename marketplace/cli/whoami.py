"""`sandmarket whoami`: whose token this is, and what it may change."""

from dataclasses import asdict

import typer

from marketplace.cli.output import JsonOption, RegistryOption, print_json, say
from marketplace.core.base.text import one_line
from marketplace.install.client.addresses import choose_registry
from marketplace.install.client.login import identify
from marketplace.install.client.registry import Registry

app = typer.Typer(add_completion=False)


@app.command()
def whoami(registry: RegistryOption = None, as_json: JsonOption = False) -> None:
    """Show who you are logged in as."""
    site = Registry(choose_registry(registry))
    identity = identify(site, site.authorisation())
    if as_json:
        print_json({"registry": site.url, **asdict(identity)})
        return
    say(one_line(identity.login), bold=True)
    reach = identity.token.limit or ", ".join(identity.namespaces) or "nothing"
    facts = {
        "Registry": site.url,
        "Can change": "nothing: the token is read-only" if identity.token.readOnly else reach,
        "Token": identity.token.name,
        "Expires": identity.token.expiresAt.partition("T")[0] or "never",
    }
    for label, value in facts.items():
        say(f"  {label:<12}{one_line(value)}")
