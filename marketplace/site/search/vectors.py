"""The packages' embeddings in a process's memory, and those nearest to a vector."""

import threading
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from marketplace.site.search.encoder import Encoder, Vector, unit
from marketplace.site.search.models import Embedding, RepositoryEmbedding
from marketplace.site.search.table import VERSION, Ids, Table, as_array, as_set

_BATCH = 2_000
# The signs of a vector's numbers, as bits, pick so many candidates for an exact comparison.
_CANDIDATES = 500


def packed(vector: Vector) -> bytes:
    return np.round(vector * (127 / float(np.abs(vector).max()))).astype(np.int8).tobytes()


class Vectors:
    """Indexed by package id. Snapshots share one, and each reads only its own versions' rows."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._model, self._revision = "", -1
        self._versions = np.zeros(0, np.int64)
        self._numbers = np.zeros((0, 0), np.int8)
        self._signs = np.zeros((0, 0), np.uint64)  # a column for each package, which scans faster

    def catch_up(self, encoder: Encoder, table: Table, revision: int) -> None:
        with self._lock:
            if self._model != encoder.name:
                self._model, self._revision = encoder.name, -1
                self._versions = np.zeros(0, np.int64)
                self._numbers = np.zeros((0, encoder.dimensions), np.int8)
                self._signs = _signs(self._numbers)
            self._make_room(len(table.tags))
            if self._revision < revision:
                new = {"model": encoder.name, "revision__gt": self._revision}
                for model, offset in ((Embedding, 0), (RepositoryEmbedding, table.offset)):
                    rows = model.objects.filter(**new).values_list("pk", "version", "vector")
                    self._load(rows.iterator(_BATCH), offset)
                self._revision = revision

    def of(self, package_id: int, table: Table) -> Vector | None:
        if self._versions[package_id] != table.columns[VERSION, package_id]:
            return None
        return unit(self._numbers[package_id].astype(np.float32))

    def similarity(self, vector: Vector, ids: Ids, table: Table) -> NDArray[np.float32]:
        """Cosines. NaN where the latest version has no embedding yet."""
        rows = self._numbers.take(ids, axis=0).astype(np.float32)
        lengths = np.sqrt(np.vecdot(rows, rows)).clip(1)
        is_current = self._versions[ids] == table.columns[VERSION, ids]
        return np.where(is_current, np.vecdot(rows, vector) / lengths, np.nan)

    def nearest(self, vector: Vector, among: BitMap, table: Table, count: int) -> dict[int, float]:
        """Cosines by package, the highest first."""
        ids = self._candidates(vector, among) if len(among) > _CANDIDATES else as_array(among)
        cosines = np.nan_to_num(self.similarity(vector, ids, table), nan=-1)
        order = np.argsort(-cosines, kind="stable")[:count]
        return dict(zip(ids[order].tolist(), cosines[order].tolist(), strict=True))

    def _candidates(self, vector: Vector, among: BitMap) -> Ids:
        differing = np.zeros(self._signs.shape[1], np.uint16)
        for ours, theirs in zip(_signs(vector[None]), self._signs, strict=True):
            differing += np.bitwise_count(theirs ^ ours)
        # Ranking every package takes longer than comparing them, so most are left out first.
        last = min(4 * _CANDIDATES, len(differing) - 1)
        close = among & as_set(np.flatnonzero(differing <= np.partition(differing, last)[last]))
        ids = as_array(close if len(close) > _CANDIDATES else among)
        return ids[np.argpartition(differing[ids], _CANDIDATES)[:_CANDIDATES]]

    def _load(self, rows: Iterator[tuple[int, int, bytes | memoryview]], offset: int) -> None:
        while batch := list(islice(rows, _BATCH)):
            ids, versions, vectors = map(list, zip(*batch, strict=True))
            ids = [it + offset for it in ids]
            self._make_room(max(ids) + 1)
            numbers = np.frombuffer(b"".join(vectors), np.int8).reshape(len(ids), -1)
            self._numbers[ids], self._signs[:, ids] = numbers, _signs(numbers)
            self._versions[ids] = versions

    def _make_room(self, size: int) -> None:
        if size > len(self._versions):
            more = (0, size + size // 16 - len(self._versions))
            self._numbers = np.pad(self._numbers, (more, (0, 0)))
            self._signs = np.pad(self._signs, ((0, 0), more))
            self._versions = np.pad(self._versions, more)


def _signs(rows: NDArray[np.int8] | Vector) -> NDArray[np.uint64]:
    bits = np.pad(rows > 0, ((0, 0), (0, -rows.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(bits, axis=1).view(np.uint64).T)
