"""Dulwich's client for an address, with every redirect checked before it is followed."""

import os
from collections.abc import Collection
from typing import Any, cast
from urllib.parse import urljoin, urlsplit

import urllib3
from dulwich.client import GitClient, default_urllib3_manager, get_transport_and_path
from dulwich.config import StackedConfig
from dulwich.errors import NotGitRepository

from marketplace.core.base.git.addresses import require_allowed
from marketplace.core.base.git.values import GitError

REDIRECTS = 5


def connect(url: str, hosts: Collection[str] | None) -> tuple[GitClient, str]:
    # On someone's own machine, their git settings count: insteadOf, proxies, certificates.
    config = StackedConfig.default() if hosts is None else None
    pool = _CheckedPool(default_urllib3_manager(config, base_url=url), hosts)
    return get_transport_and_path(
        url,
        config,
        thin_packs=False,
        ssh_command=os.environ.get("GIT_SSH_COMMAND"),
        pool_manager=cast(urllib3.PoolManager, pool),
    )


class _CheckedPool:
    def __init__(self, pool: Any, hosts: Collection[str] | None) -> None:
        self._pool = pool
        self._hosts = hosts
        self.headers = pool.headers

    def request(self, method: str, url: str, headers: dict[str, str], **options: Any) -> Any:
        for _ in range(REDIRECTS + 1):
            if self._hosts is not None:
                require_allowed(url, self._hosts)
            response = self._pool.request(
                method, url, headers=headers, redirect=False, retries=False, **options
            )
            if not (location := response.get_redirect_location()):
                return _from_git(response, url)
            response.close()
            previous, url = urlsplit(url), urljoin(url, location)
            if urlsplit(url).scheme not in (previous.scheme, "https"):
                raise GitError(
                    "The repository redirects away from https.", "repository-not-allowed"
                )
            if urlsplit(url).netloc != previous.netloc:
                headers = {k: v for k, v in headers.items() if k.lower() != "authorization"}
        raise GitError(f"The repository redirects more than {REDIRECTS} times.")


def _from_git(response: Any, url: str) -> Any:
    """Dulwich would take a web page for git's "dumb" protocol, which has no shallow fetch."""
    if response.status == 200 and "application/x-git-" not in response.headers.get(
        "Content-Type", ""
    ):
        raise NotGitRepository
    response.url = url
    return response
