"""Near-identical workflows, found by MinHash. Each joins a family as it enters the index.

Two are near-identical where their files share most lines, their descriptions and tags share most
words, and their traits and host access are the same. So a copy that also pushes stays apart.
"""

import hashlib
from collections.abc import Collection, Iterable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from tantivy import Searcher

from marketplace.site.search import schema

# How many hashes a signature has of each part, and what share of them must agree.
_LINE_HASHES, _SAME_LINES = 96, 0.7
_WORD_HASHES, _SAME_WORDS = 48, 0.65
# Signatures that agree on a band, of two line hashes and a word hash, are compared in full.
_BANDS = 12
_COMPARED = 8  # for each band
# With fewer lines, unrelated workflows are alike by nature, and only exact copies are folded.
_FEWEST_LINES = 20

_SEEDS = np.frombuffer(hashlib.shake_128(b"minhash").digest(8 * _LINE_HASHES), "<u8") | 1


def fingerprint(
    lines: Collection[str], words: Collection[str], traits: list[str], page: str
) -> schema.Document:
    """The fields by which `Families` places a workflow. `page` is its name and README."""
    signature = np.concatenate([_min_hash(lines, _LINE_HASHES), _min_hash(words, _WORD_HASHES)])
    exact = [page, sorted(lines), sorted(words)] if len(lines) < _FEWEST_LINES else []
    salt = ascii([traits, exact]).encode()
    bands = [signature[[2 * n, 2 * n + 1, _LINE_HASHES + n]] for n in range(_BANDS)]
    return {
        "signature": signature.tobytes(),
        "family": _digest(salt + signature.tobytes()),  # unless it joins another
        schema.BAND: [_digest(salt + band.tobytes()) for band in bands],
    }


class Families:
    """For one writer: what the index already holds, and what has been written since."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._written: dict[int, tuple[tuple[bytes, int], ...]] = {}  # by band

    def join(self, document: schema.Document) -> int:
        """The family of the workflow most like this one, or else its own."""
        signature, bands = document["signature"], document[schema.BAND]
        others = {it for band in bands for it in self._written.get(band, ())}
        others.update(self._indexed(document["id"], bands))
        ranked = ((_likeness(signature, other), family) for other, family in others)
        likeness, family = max(ranked, default=(0, 0))
        family = family if likeness else document["family"]
        member = ((signature, family),)
        for band in bands:
            self._written[band] = member + self._written.get(band, ())[: _COMPARED - 1]
        return family

    def _indexed(self, own_id: int, bands: list[int]) -> Iterable[tuple[bytes, int]]:
        if not self._searcher.num_docs:
            return
        sharing = schema.any_of(schema.term(schema.BAND, band) for band in bands)
        query = schema.all_of([sharing], but_none_of=[schema.term("id", own_id)])
        for _, address in self._searcher.search(query, _BANDS * _COMPARED, count=False).hits:
            stored = self._searcher.doc(address)
            yield bytes(stored["signature"][0]), stored["family"][0]


def _likeness(first: bytes, second: bytes) -> float:
    """Zero unless the two are near-identical."""
    agree = np.frombuffer(first, "<u2") == np.frombuffer(second, "<u2")
    lines = np.count_nonzero(agree[:_LINE_HASHES]) / _LINE_HASHES
    words = np.count_nonzero(agree[_LINE_HASHES:]) / _WORD_HASHES
    return float(lines + words) if lines >= _SAME_LINES and words >= _SAME_WORDS else 0


def _min_hash(items: Collection[str], count: int) -> NDArray[np.uint16]:
    hashes = np.array([crc32(item.encode()) for item in items or [""]], np.uint64)
    return np.asarray(np.outer(hashes, _SEEDS[:count]).min(axis=0) >> 32).astype("<u2")


def _digest(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=7).digest())


def template_family(template: str, traits: list[str]) -> int:
    """For a stock template and whatever barely differs from it."""
    return _digest(ascii([template, traits]).encode())
