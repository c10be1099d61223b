"""Decks for tests: their files, and registries held in a dict."""

import tomlkit

from marketplace.core.base.files import File
from marketplace.core.decks.resolver import Candidate, resolve


def deck_manifest(name="@acme/tool", version="1.0.0", package=None, **tables):
    """`package` adds fields to [package]; `dev_decks` is [dev-decks]."""
    fields = {
        "name": name,
        "version": version,
        "description": "A deck for tests",
        "license": "MIT",
        "urls": {"deck": "https://git.example/deck.toml"},
    }
    others = {key.replace("_", "-"): table for key, table in tables.items()}
    return {"package": fields | (package or {}), **others}


def deck_files(name="@acme/tool", version="1.0.0", package=None, files=None, **tables):
    """A deck that passes its checks. `files` adds text by path; None takes a file out."""
    texts = {
        "deck.toml": tomlkit.dumps(deck_manifest(name, version, package, **tables)),
        f"src/{name.rpartition('/')[2].lower()}.j": f"# {name} {version}\n",
    } | (files or {})
    return {
        path: File(text.encode(), executable=text.startswith("#!"))
        for path, text in texts.items()
        if text is not None
    }


def provider_of(registry):
    """`registry` is {name: {version: the other fields of a Candidate}}."""

    def provide(wanted):
        return {
            name: [Candidate(name, version, **rest) for version, rest in registry[name].items()]
            for name in wanted
            if name in registry
        }

    return provide


def solve(roots, registry, **options):
    chosen = resolve(roots, provider_of(registry), **options)
    return {name: candidate.version for name, candidate in chosen.items()}
