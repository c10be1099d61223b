"""Which repository URLs may be fetched."""

import re
from collections.abc import Collection

from marketplace.core.base import limits
from marketplace.core.base.git.values import GitError
from marketplace.core.base.text import one_line, quoted

_HTTPS = re.compile(r"https://([^/]*)(/.*)?", re.I | re.S | re.ASCII)
_REPOSITORY_PATH = re.compile(r"(/(?!\.\.?(/|$))[\w.~+-]+)+", re.ASCII)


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
