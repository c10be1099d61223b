"""One page of matches. Ties go to the most installed, then the most recently updated."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from pyroaring import BitMap

from marketplace.site.search.matching import Match, Merit
from marketplace.site.search.table import INSTALLS, NEWEST, UPDATED, Table, as_array, install_digits

_KEYS = {"relevance": INSTALLS, "installs": INSTALLS, "newest": NEWEST, "updated": UPDATED}

_FEW = 150  # are quicker sorted than sifted first
# Words that find more than this are too common for BM25 to tell much: installs tell more.
_MOST_SCORED = 1_000
# What each doubling of installs adds to a score: a million add 60%.
_POPULARITY = 0.03

T = TypeVar("T")


def by_key(table: Table, packages: BitMap, sort: str, start: int, stop: int) -> list[int]:
    """Those from place `start` up to `stop`. A deep page costs no more than the second."""
    stop = min(stop, len(packages))
    if start >= stop:
        return []
    leading = packages & table.leaders[_KEYS[sort]]
    pks = as_array(leading if len(leading) >= stop else packages)
    skipped = 0
    if len(pks) > _FEW:
        keys = table.keys[_KEYS[sort]].take(pks)
        wanted = keys >= np.partition(keys, -stop)[-stop]
        if start:
            earlier = keys > np.partition(keys, -start - 1)[-start - 1]
            skipped, wanted = int(np.count_nonzero(earlier)), wanted & ~earlier
        pks = pks[wanted]
    columns = table.keys.take(pks, axis=1)
    ascending = np.lexsort((pks, columns[UPDATED], columns[INSTALLS], columns[_KEYS[sort]]))
    return pks[ascending[::-1][start - skipped : stop - skipped]].tolist()  # type: ignore[no-any-return]


def by_relevance(table: Table, packages: BitMap, match: Match, start: int, stop: int) -> list[int]:
    """Merits sort the matches into tiers. Within a tier BM25 and installs decide."""
    scores = _once(match.scores)
    page: list[int] = []
    for tier in _tiers(packages, [_once(merit) for merit in match.merits]):
        if start < len(tier):
            if len(tier) > 1 and len(match.packages) <= _MOST_SCORED:
                page += _by_score(table, tier, scores())[start:stop]
            else:
                page += by_key(table, tier, "installs", start, stop)
        start, stop = max(0, start - len(tier)), stop - len(tier)
        if stop <= 0:
            break
    return page


def _once(work: Callable[[], T]) -> Callable[[], T]:
    """As `functools.cache`, which takes longer to set up than most merits take to find."""
    found: list[T] = []

    def remembering() -> T:
        if not found:
            found.append(work())
        return found[0]

    return remembering


def _tiers(packages: BitMap, merits: list[Merit]) -> Iterator[BitMap]:
    if len(packages) <= 1 or not merits:
        yield packages
        return
    deserving = merits[0]()
    if better := packages & deserving:
        yield from _tiers(better, merits[1:])
    if len(better) < len(packages):
        yield from _tiers(packages - better if better else packages, merits[1:])


def _by_score(table: Table, tier: BitMap, scores: dict[int, float]) -> list[int]:
    pks = as_array(tier)
    installs, updated = table.keys[:, pks][[INSTALLS, UPDATED]]
    # Rounded, since the same sum comes out a little differently in each segment.
    fit = np.round([1 + scores.get(pk, 0) for pk in tier], 4)
    score = fit * (1 + _POPULARITY * install_digits(installs))
    return pks[np.lexsort((pks, updated, installs, score))[::-1]].tolist()  # type: ignore[no-any-return]
