"""How a package is named on a command line: a handle, `handle@range`, a page, or a repository."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from marketplace.core.base import limits, versions
from marketplace.core.base.findings import Failure
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.text import quoted
from marketplace.core.workflows.ranges import is_range
from marketplace.install.client.addresses import base_url
from marketplace.install.workflows.git_spec import GitSpec, parse_git

HANDLE = re.compile(r"[a-z0-9-]{1,64}/[a-z0-9-]{1,64}")
_NAMED = re.compile(rf"(?P<handle>{HANDLE.pattern})(?:@(?P<range>.+))?", re.I | re.A)
_DECK = re.compile(r"(?P<name>@[^@]+)(?:@(?P<range>.+))?")
_PAGE = re.compile(
    rf"(?P<site>https?://[^/]+(?:/[^/]+)*?)/(?P<kind>[wd])/(?P<handle>{HANDLE.pattern})"
    rf"(?:@(?P<range>[^/]+)|/(?P<version>[0-9][^/]*))?(?:/.*)?",
    re.I | re.A,
)


@dataclass(frozen=True)
class PackageSpec:
    handle: str
    range: str | None = None  # "latest" where that was spelt out
    registry: str | None = None  # set where a page's address was given
    git: GitSpec | None = None

    @property
    def is_deck(self) -> bool:
        return self.handle.startswith("@")


def parse(text: str) -> PackageSpec:
    text = text.strip()
    if git := parse_git(text):
        return PackageSpec(git.handle, registry=git.registry, git=git)
    if deck := _DECK.fullmatch(text):
        return PackageSpec(deck["name"], deck["range"])
    if named := _NAMED.fullmatch(text):
        return PackageSpec(named["handle"].lower(), _checked(named["range"]))
    if len(text) <= limits.URL_CHARACTERS and (page := _PAGE.fullmatch(re.split("[?#]", text)[0])):
        handle, site = page["handle"].lower(), base_url(page["site"])
        asked = unquote(page["version"] or page["range"] or "") or None
        if page["kind"].lower() == "d":
            return PackageSpec(f"@{handle}", asked, site)
        return PackageSpec(handle, _checked(asked), site)
    raise Failure(
        f"{quoted(without_credentials(text))} names no package. Give author/slug, "
        "author/slug@range, @scope/deck, github:owner/repo, git+URL, "
        "or the address of a package's page."
    )


def _checked(text: str | None) -> str | None:
    if text and text != "latest" and not versions.is_version(text) and not is_range(text):
        raise Failure(f"{quoted(text)} is not a version or an npm range, such as 1.2.0 or ^1.2.")
    return text
