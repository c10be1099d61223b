"""`sandmarket login`: get a token for one registry, and keep it."""

import os
import re
import sys
import threading
import webbrowser
from typing import Annotated

import typer

from marketplace.cli.output import RegistryOption, say
from marketplace.core.base.findings import Failure
from marketplace.core.base.limits import KIB
from marketplace.core.base.text import one_line
from marketplace.install.client import credentials
from marketplace.install.client.addresses import choose_registry, require_private_channel
from marketplace.install.client.login import identify, request_codes, revoke, wait_for_token
from marketplace.install.client.registry import Registry

app = typer.Typer(add_completion=False)


@app.command()
def login(
    registry: RegistryOption = None,
    from_stdin: Annotated[
        bool, typer.Option("--token", help="Read a token from standard input instead.")
    ] = False,
) -> None:
    """Log in, by approving a code in your browser."""
    site = Registry(choose_registry(registry))
    require_private_channel(site.url)
    token = _read_token() if from_stdin else _approved_token(site)
    if not re.fullmatch(r"[!-~]+", token):
        raise Failure("That is not a token. Copy it again.")
    identity = identify(site, {"Authorization": f"Bearer {token}"})
    earlier = credentials.stored_token(site.url)
    credentials.store(site.url, token)
    say(f"Logged in to {site.url} as {one_line(identity.login)}.", colour="green")
    if earlier and earlier != token:
        _revoke_earlier(site, earlier)
    if credentials.token_for(site.url) != token:
        say("SANDMARKET_TOKEN is set, and is used instead until you unset it.", err=True)


def _revoke_earlier(site: Registry, token: str) -> None:
    try:
        revoke(site, token)
    except Failure as problem:
        say(f"{problem} Revoke the earlier login at {site.url}/dashboard.", err=True)
    else:
        say("The earlier login on this machine is revoked.", err=True)


def _read_token() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Token", hide_input=True, err=True)).strip()
    return sys.stdin.buffer.read(8 * KIB).decode("utf-8-sig", errors="replace").strip()


def _approved_token(site: Registry) -> str:
    codes = request_codes(site)
    page = codes.verificationUriComplete
    say(f"Your code is {one_line(codes.userCode)}", bold=True, err=True)
    say(f"Approve it at {page}", err=True)
    if _has_browser() and page.startswith(f"{site.url}/"):
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
    say("Waiting (Ctrl+C cancels)...", err=True)
    return wait_for_token(site, codes)


def _has_browser() -> bool:
    """With no desktop, Python would start a text browser over the code."""
    desktop = sys.platform in ("darwin", "win32") or any(
        os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    )
    return desktop and sys.stdout.isatty()
