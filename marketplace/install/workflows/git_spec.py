"""How a workflow in git is named: `github:OWNER/REPO`, `git+URL`, or an address as pasted."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from marketplace.core.base import limits
from marketplace.core.base.findings import Failure
from marketplace.core.base.git.addresses import (
    GITHUB,
    source_problem,
    split_page,
    without_credentials,
    without_shorthand,
)
from marketplace.core.base.paths import path_problem
from marketplace.core.base.text import quoted
from marketplace.core.workflows.layout import FOLDER

_FORGE = re.compile(
    r"(?:https?://)?(?:[^/]*@)?(?:www\.)?(github\.com|gitlab\.com|codeberg\.org)/", re.I
)
_ONLY_GIT = re.compile(r"(ssh|git|file)://|[\w.-]+@[\w.-]+:|https?://.*\.git/?$", re.I)
_LISTING = re.compile(r"https?://[^/]+/g/([^/]+\.[^/]+/[^/]+/[^/?]+)")


@dataclass(frozen=True)
class GitSpec:
    url: str = field(repr=False)  # it may hold a login
    ref: str | None = None  # None follows the default branch
    directory: str = ""  # the one that holds `.sandcastle/`
    page: str = ""  # `main/sub` of a pasted address: only the repository can tell ref from path
    entrypoint: str | None = None  # the one script to take, of a folder that holds several

    def __str__(self) -> str:
        place = (self.ref or "") + f":{self.directory}" * bool(self.directory)
        return self.registry + f"#{place}" * bool(place)

    @property
    def public_url(self) -> str:
        """Over ssh, the user's name is part of the address and no secret."""
        if self.url.lower().startswith("ssh://"):
            return re.sub(r"^(ssh://[^/:@]*):[^/]*@", r"\1@", self.url, flags=re.I)
        return without_credentials(self.url)

    @property
    def registry(self) -> str:
        return f"git+{self.public_url}"

    @property
    def name(self) -> str:
        return self.directory.rpartition("/")[2] or self._names[1]

    @property
    def handle(self) -> str:
        """`owner/repo`, or `owner/repo-directory`, spelt as a registry's handles are."""
        owner, repository = self._names
        parts = (owner, f"{repository}-{self.directory}")
        plain = (re.sub(r"[^a-z0-9]+", "-", part.lower())[-64:].strip("-") for part in parts)
        return "/".join(part or "git" for part in plain)

    @property
    def _names(self) -> list[str]:
        path = unquote(self.public_url).rstrip("/").removesuffix(".git")
        return ["", "", *re.findall(r"[^/\\:@]+", path)][-2:]


def parse_git(text: str) -> GitSpec | None:
    """None for a text that names no repository. No error repeats the address, for its login."""
    address, _, fragment = text.strip().partition("#")
    if (url := _url(address)) is None:
        return None
    if len(text) > limits.URL_CHARACTERS:
        raise Failure(f"That address is over the limit of {limits.URL_CHARACTERS:,} characters.")
    url, page = split_page(url)
    if problem := source_problem(url) or _address_problem(url):
        raise Failure(f"That repository's address {problem}.")
    if url.startswith(GITHUB):
        url = url.removesuffix(".git")
    if page:  # its fragment is a line or a heading
        return GitSpec(url, page=page)
    ref, _, directory = unquote(fragment).partition(":")
    return GitSpec(url, ref or None, project_directory(directory))


def project_directory(path: str) -> str:
    """The directory that a path names, or whose `.sandcastle/` it leads into."""
    names = [name for name in path.split("/") if name not in ("", ".")]
    directory = "/".join(names[: names.index(FOLDER)] if FOLDER in names else names)
    if directory and (problem := path_problem(directory)):
        raise Failure(f"The directory {quoted(directory)} {problem}.")
    return directory


def _url(address: str) -> str | None:
    url = without_shorthand(address.removeprefix("git+"))
    if forge := _FORGE.match(url):
        return url if "@" in forge[0] else f"https://{forge[1].lower()}/{url[forge.end() :]}"
    if url != address:
        is_path = url and ":" not in url.partition("/")[0] and not url.startswith("-")
        return Path(url).expanduser().resolve().as_uri() if is_path else url
    if listing := _LISTING.match(url):
        return f"https://{listing[1]}"
    return url if _ONLY_GIT.match(url) or split_page(url)[1] else None


def _address_problem(url: str) -> str | None:
    if url.startswith(GITHUB) and not re.fullmatch(r"[\w.-]+/[\w.-]+", url[len(GITHUB) :], re.A):
        return "is not github:OWNER/REPO, with #REF if you want a branch, tag or commit"
    try:
        _ = urlsplit(url).port
    except ValueError:
        return "has no valid host and port. In a password, percent-encode / # and ?"
    return None
