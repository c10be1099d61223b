"""Which repository URLs may be fetched."""

import re
from collections.abc import Collection
from urllib.parse import unquote

from marketplace.core.base import limits
from marketplace.core.base.git.values import GitError
from marketplace.core.base.text import one_line, quoted

GITHUB = "https://github.com/"

_HTTPS = re.compile(r"https://([^/]*)(/.*)?", re.I | re.S | re.ASCII)
_REPOSITORY_PATH = re.compile(r"(/(?!\.\.?(/|$))[\w.~+-]+)+", re.ASCII)
# What GitHub, GitLab and Gitea put between a repository and a ref.
_PAGE = re.compile(
    r"(https?://[^/]+(?:/[^/]+){2,}?)"
    r"(?:/-)?/(?:tree|blob|commit|releases/tag|src/(?:branch|tag|commit))/(.+)",
    re.I,
)


def without_shorthand(address: str) -> str:
    """`github:OWNER/REPO` as a URL. Any other address is left as it is."""
    return re.sub("^github:", GITHUB, address, flags=re.I)


def split_page(address: str) -> tuple[str, str]:
    """A repository's URL, and the ref and path of its page: `main/sub` for `…/tree/main/sub`."""
    if not address.lower().startswith(("http://", "https://")):
        return address, ""
    url = re.split("[?#]", address)[0].rstrip("/")
    page = _PAGE.fullmatch(url) if len(url) <= limits.URL_CHARACTERS else None
    return (page[1], unquote(page[2])) if page else (url, "")


def public_address(text: str, hosts: Collection[str]) -> str:
    """The one spelling of an https address on one of the hosts, or `GitError`."""
    host, path = require_allowed(text.strip().rstrip("/"), hosts)
    if len(text) > limits.URL_CHARACTERS or not _REPOSITORY_PATH.fullmatch(path):
        raise _refused(f"That is not a repository's address, such as https://{host}/owner/name.")
    return f"https://{host}{path}"


def require_allowed(url: str, hosts: Collection[str]) -> tuple[str, str]:
    """The host and the path. The host is compared whole, so no parser can read it otherwise."""
    match = _HTTPS.fullmatch(url)
    if match and "@" in match[1]:
        raise _refused("A repository's address must hold no user name or password.")
    allowed = [_plain_host(host) for host in hosts]
    if not match or not match[1].isascii() or _plain_host(match[1]) not in allowed:
        where = f"https addresses on {', '.join(allowed)}" if allowed else "no host"
        raise _refused(f"This site reads repositories from {where}. Upload an archive instead.")
    return _plain_host(match[1]), match[2] or ""


def source_problem(url: str) -> str | None:
    if not url or url != url.strip() or one_line(url) != url:
        return "is empty, or holds a control character or outer spaces. Write the git URL alone"
    if url.startswith("-") or re.match(r"[\w+.-]*::", url):
        return "would be read by git as an option or a helper program. Write a URL or a path"
    return None


def require_plain(url: str) -> None:
    if problem := source_problem(url):
        raise _refused(f"{quoted(url)} {problem}.")


def without_credentials(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)


def _plain_host(host: str) -> str:
    return host.strip().lower().removesuffix(":443")


def _refused(message: str) -> GitError:
    return GitError(message, "repository-not-allowed")
