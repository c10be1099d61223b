"""A remote's refs and objects, fetched on demand. Every redirect is checked first."""

import os
import stat
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import urllib3
from dulwich.client import (
    GitClient,
    LocalGitClient,
    default_urllib3_manager,
    get_transport_and_path,
)
from dulwich.errors import GitProtocolError, NotGitRepository
from dulwich.object_store import DiskObjectStore, ObjectStoreGraphWalker, peel_sha
from dulwich.objects import ObjectID, ShaFile, Tree
from dulwich.repo import Repo

from marketplace.core.base.files import File
from marketplace.core.base.git.addresses import require_allowed
from marketplace.core.base.git.credentials import find_login, own_settings
from marketplace.core.base.git.values import GitError, Refs
from marketplace.core.base.limits import MIB

REDIRECTS = 5
_SHA256_DIGITS = 64
_BRANCHES, _TAGS, _PEELED = "refs/heads/", "refs/tags/", "^{}"

Node = tuple[int, str]  # a mode, and an object's id


class Objects:
    def __init__(self, url: str, hosts: Collection[str] | None, folder: Path, limit: int) -> None:
        self._client, self._path = _connect(url, hosts)
        self._is_local = isinstance(self._client, LocalGitClient)
        self._store = (
            Repo(self._path).object_store if self._is_local else DiskObjectStore.init(folder)
        )
        self._limit = limit
        self._fetched = 0

    def __getitem__(self, object_id: str) -> ShaFile:
        return self._store[ObjectID(object_id.encode())]

    def __contains__(self, object_id: str) -> bool:
        return ObjectID(object_id.encode()) in self._store

    @cached_property
    def refs(self) -> Refs:
        """Branches and tags only: other refs, such as refs/pull/, may hold anyone's commits."""
        names = [name for name in self._advertised if not name.endswith(_PEELED)]

        def under(prefix: str) -> dict[str, str]:
            return {n.removeprefix(prefix): self._peeled(n) for n in names if n.startswith(prefix)}

        return Refs(self._advertised.get("HEAD"), under(_BRANCHES), under(_TAGS))

    def listing(self, tree_id: str) -> dict[str, Node]:
        return {
            name.decode(errors="surrogateescape"): (mode, object_id.decode())
            for name, mode, object_id in cast(Tree, self[tree_id]).iteritems()
        }

    def file(self, node: Node) -> File:
        mode, blob = node
        return File(self[blob].as_raw_string(), bool(mode & stat.S_IXUSR))

    def fetch(
        self, ids: Iterable[str], *, depth: int | None = None, leave_out: bytes | None = None
    ) -> None:
        """`leave_out` is a filter such as `blob:none`. A server with no filters sends it all."""
        wants = [ObjectID(self._tag_objects.get(one, one).encode()) for one in dict.fromkeys(ids)]
        if self._is_local or not wants:
            return
        pack, keep, _ = self._store.add_pack()

        def write(data: bytes) -> int:
            self._fetched += len(data)
            if self._fetched > self._limit:
                message = f"The fetch is over the limit of {self._limit // MIB} MiB."
                raise GitError(message, "repository-too-large")
            return pack.write(data)

        self._client.fetch_pack(
            self._path.encode(),
            lambda refs, depth=None: wants,
            ObjectStoreGraphWalker([], lambda commit: []),
            write,
            depth=depth,
            ref_prefix=[b"HEAD"],
            filter_spec=leave_out,
        )
        keep()

    @cached_property
    def _advertised(self) -> dict[str, str]:
        prefixes = [prefix.encode() for prefix in ("HEAD", _BRANCHES, _TAGS)]
        try:
            found = self._client.get_refs(self._path.encode(), ref_prefix=prefixes).refs
        except GitProtocolError:
            # Version 2 hangs up on a client with another hash. Version 0 lists the refs anyway.
            found = self._client.get_refs(self._path.encode(), protocol_version=0).refs
        if any(len(one or b"") == _SHA256_DIGITS for one in found.values()):
            raise GitError(
                "The repository names its commits by SHA-256, and only SHA-1 repositories can be "
                "read. Push its files to one made with `git init --object-format=sha1`."
            )
        return {name.decode(errors="replace"): one.decode() for name, one in found.items() if one}

    @cached_property
    def _tag_objects(self) -> dict[str, str]:
        """By commit. An older server hands over a tagged commit only when asked for the tag."""
        return {
            commit: self._advertised[name.removesuffix(_PEELED)]
            for name, commit in self._advertised.items()
            if name.endswith(_PEELED)
        }

    def _peeled(self, name: str) -> str:
        if self._is_local:
            return peel_sha(self._store, ObjectID(self._advertised[name].encode()))[1].id.decode()
        return self._advertised.get(name + _PEELED, self._advertised[name])


def _connect(url: str, hosts: Collection[str] | None) -> tuple[GitClient, str]:
    # Git's settings and logins count on someone's own machine, and never on the server.
    url, config = own_settings(url) if hosts is None else (url, None)
    if url.startswith("file://"):
        return LocalGitClient(), url2pathname(urlsplit(url).path)
    pool = _CheckedPool(default_urllib3_manager(config, base_url=url), url, hosts)
    return get_transport_and_path(
        url,
        config,
        thin_packs=False,
        ssh_command=os.environ.get("GIT_SSH_COMMAND"),
        pool_manager=cast(urllib3.PoolManager, pool),
    )


class _CheckedPool:
    def __init__(self, pool: Any, url: str, hosts: Collection[str] | None) -> None:
        self._pool = pool
        self._hosts = hosts
        self._address = urlsplit(url)
        self._logins: dict[tuple[str, str], str] = {}  # by scheme and host
        self.headers = pool.headers

    def request(self, method: str, url: str, headers: dict[str, str], **options: Any) -> Any:
        for _ in range(REDIRECTS + 1):
            if self._hosts is not None:
                require_allowed(url, self._hosts)
            response = self._send(method, url, headers, options)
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

    def _send(self, method: str, url: str, headers: dict[str, str], options: Any) -> Any:
        """A host that asks for a login gets the one that git has for that host, and no other."""
        address = urlsplit(url)
        origin = address.scheme, address.netloc

        def send(login: str | None) -> Any:
            sent = {k: v for k, v in headers.items() if not login or k.lower() != "authorization"}
            sent |= {"Authorization": login} if login else {}
            return self._pool.request(
                method, url, headers=sent, redirect=False, retries=False, **options
            )

        response = send(self._logins.get(origin))
        if response.status != 401 or self._hosts is not None or origin in self._logins:
            return response
        user = self._address.username if address.hostname == self._address.hostname else None
        if self._address.password or not (login := find_login(url, user and unquote(user))):
            return response
        response.close()
        self._logins[origin] = login.header
        response = send(login.header)
        if response.status in (200, 401):
            login.report(accepted=response.status == 200)
        return response


def _from_git(response: Any, url: str) -> Any:
    """Dulwich would take a web page for git's "dumb" protocol, which has no shallow fetch."""
    if response.status == 200 and "application/x-git-" not in response.headers.get(
        "Content-Type", ""
    ):
        raise NotGitRepository
    response.url = url
    return response
