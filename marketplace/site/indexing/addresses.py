"""A repository's address, as people paste it."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from marketplace.core.base.git.addresses import public_address, without_shorthand
from marketplace.core.base.git.values import GitError
from marketplace.site.common.refusals import BadInput

_SSH = re.compile(r"(?:ssh://)?git@([^:/]+)(?::\d+/|[:/])")
_PART_CHARACTERS = 255


class Address(NamedTuple):
    host: str
    owner: str
    name: str

    def __str__(self) -> str:
        return "/".join(self)

    @property
    def key(self) -> str:
        """Forges ignore letter case."""
        return str(self).lower()

    @property
    def url(self) -> str:
        return f"https://{self}"

    @property
    def handle(self) -> str:
        is_short = self.host == "github.com"
        return f"github:{self.owner}/{self.name}" if is_short else f"git+{self.url}"

    @property
    def is_on_github(self) -> bool:
        return self.host == github_host()


def github_host() -> str:
    return urlsplit(settings.GITHUB_URL).netloc.lower()


def allowed_hosts() -> tuple[str, ...]:
    return tuple(dict.fromkeys([*settings.GIT_HOSTS, github_host()]))


def host_and_path(text: str, *, any_host: bool = False) -> tuple[str, list[str]]:
    """Raises `BadInput` for a host that the site does not read."""
    url = re.split(r"[?#]", without_shorthand(text.strip().removeprefix("git+")))[0]
    if ssh := _SSH.match(url):
        url = f"{ssh[1]}/{url[ssh.end() :]}"
    url = re.sub(r"^(https?://)?(www\.)?", "https://", url, count=1, flags=re.I)
    # What follows the name is a page of the forge's, such as /tree/main/src.
    kept = "/".join(url.split("/")[:5])
    hosts = kept.split("/")[2:3] if any_host else allowed_hosts()
    try:
        _, _, host, *path = public_address(kept, hosts).split("/")
    except GitError as problem:
        raise BadInput(str(problem).removesuffix(" Upload an archive instead.")) from None
    return host, path


def parse_address(text: str, *, any_host: bool = False) -> Address:
    """Raises `BadInput`."""
    host, path = host_and_path(text, any_host=any_host)
    name = path[1].removesuffix(".git") if len(path) == 2 else ""
    if not name.strip(".") or max(map(len, path)) > _PART_CHARACTERS:
        raise BadInput(f"That is not a repository's address, such as https://{host}/owner/name.")
    return Address(host, path[0], name)
