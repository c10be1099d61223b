"""The deck manifest. Its reader, JSON Schema and reference page are all made from this model."""

# ruff: noqa: RUF009 (the helpers below return dataclass fields)

from dataclasses import dataclass, field, fields
from typing import Any

from marketplace.core.decks import names

MANIFEST_NAMES = ("deck.toml", "deck.yaml", "deck.yml", "deck.json")
CAPABILITIES = ("net", "exec", "sql")
DEFAULT_BIN_DIR = "bin"


def _text(about: str, default: str = "") -> Any:
    return field(default=default, metadata={"type": "string", "about": about, "package": True})


def _list(about: str) -> Any:
    return field(default=(), metadata={"type": "array", "about": about, "package": True})


def _table(about: str, package: bool = False) -> Any:
    metadata = {"type": "object", "about": about, "package": package}
    return field(default_factory=dict, metadata=metadata)


@dataclass(frozen=True)
class Manifest:
    """Deck names in it are folded. What the file leaves out is empty."""

    name: str = _text(
        "`@scope/deck`, in any letter case. Needed to publish; a project that is never "
        "published may use a bare name."
    )
    version: str = _text("Strict SemVer, such as `1.2.0`. Needed to publish.")
    description: str = _text("One sentence for search results and the share card.")
    license: str = _text("An SPDX identifier or expression, such as `MIT`.")
    authors: tuple[str, ...] = _list("Who wrote it, each as `Name <address>`.")
    keywords: tuple[str, ...] = _list(
        "Its tags on the site: 2 to 32 letters, digits and inner hyphens. Others are left out."
    )
    capabilities: tuple[str, ...] = _list(
        "What its code needs from the host. List at least all that the "
        "`# pragma-jennifer-capability` headers in `src/` name."
    )
    bin: str = _text(
        "The script behind the one command that it ships. A project gets that command only if "
        "the script is under `src/`; an app's may be anywhere."
    )
    bin_dir: str = _text("Where this project links the commands of its decks.", DEFAULT_BIN_DIR)
    urls: dict[str, str] = _table(
        "Addresses by role. `deck`, where the manifest lives, is needed to publish; `homepage`, "
        "`manual` and any others are optional.",
        package=True,
    )
    engines: dict[str, str] = _table(
        "The interpreters that can run it, `jennifer` or `jennifer-tiny`, each with a range such "
        "as `>=0.25.0`. Empty means any. A `-dev` build skips the range, "
        "but must still be listed."
    )
    decks: dict[str, str] = _table("The decks that it needs to run, each with a constraint.")
    dev_decks: dict[str, str] = _table("The decks that only its tests and tools need.")
    conflicts: dict[str, str] = _table("Versions of other decks that it cannot be installed with.")
    sources: dict[str, str] = _table(
        "Decks to take from git instead of a registry, each with a URL or a local path."
    )
    registries: dict[str, str] = _table(
        "The one registry of each scope: `@scope/*`, or `*` for the rest, with an http(s) URL."
    )

    @property
    def entrypoint(self) -> str:
        """The module that `import "@scope/deck/";` loads."""
        return f"src/{names.split(self.name)[1]}.j"

    def to_json(self) -> dict[str, Any]:
        """As a deck.json would spell it, with every field present."""
        data: dict[str, Any] = {"package": {}}
        for key, declared in FIELDS.items():
            value = getattr(self, declared.name)
            table = data["package"] if declared.metadata["package"] else data
            table[key] = list(value) if isinstance(value, tuple) else value
        return data


# By the key that a file uses.
FIELDS = {declared.name.replace("_", "-"): declared for declared in fields(Manifest)}


def makes_an_app(script: str) -> bool:
    """A `bin` outside src/ does. An app is published and installed with its whole tree."""
    return bool(script) and not script.startswith("src/")


def is_vendored(path: str) -> bool:
    """Whether an install copies this file of a deck into the vendor tree."""
    return path.startswith("src/") and not path.endswith("_test.j")
