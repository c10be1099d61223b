"""A remote's refs and objects, fetched as they are needed."""

from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from dulwich.client import LocalGitClient
from dulwich.object_store import DiskObjectStore, ObjectStoreGraphWalker, peel_sha
from dulwich.objects import ObjectID, ShaFile
from dulwich.repo import Repo

from marketplace.core.base.git.transport import connect
from marketplace.core.base.git.values import GitError, Refs
from marketplace.core.base.limits import MIB

_BRANCHES, _TAGS, _PEELED = "refs/heads/", "refs/tags/", "^{}"


class Objects:
    def __init__(self, url: str, hosts: Collection[str] | None, folder: Path, limit: int) -> None:
        self._client, self._path = connect(url, hosts)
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
        """Others, such as refs/pull/, may hold anyone's commits and are left out."""
        names = [name for name in self._advertised if not name.endswith(_PEELED)]

        def under(prefix: str) -> dict[str, str]:
            return {n.removeprefix(prefix): self._peeled(n) for n in names if n.startswith(prefix)}

        return Refs(self._advertised.get("HEAD"), under(_BRANCHES), under(_TAGS))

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
        found = self._client.get_refs(self._path.encode(), ref_prefix=prefixes).refs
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
