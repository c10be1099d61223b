"""Which lines two texts share, in time close to linear whatever they hold."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

# An exact comparison takes a bit of memory for each pair of lines. Past this, a stretch with no
# unique line in common counts as replaced whole: a longer diff, but never a wrong one.
_EXACT_PAIRS = 200_000_000

Match = tuple[int, int, int]  # where it starts in the old, where in the new, and its length


def matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    """The shared runs in order, ended by an empty one, as difflib's matching blocks are."""
    if not old or not new:
        return [(len(old), len(new), 0)]
    numbers: dict[Hashable, int] = {}
    a, b = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new))
    runs: list[Match] = []
    for i, j, size in _pieces(a, b):
        if runs and (runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]) == (i, j):
            runs[-1] = (runs[-1][0], runs[-1][1], runs[-1][2] + size)
        elif size:
            runs.append((i, j, size))
    return [*runs, (len(a), len(b), 0)]


def _pieces(a: list[int], b: list[int]) -> Iterator[Match]:
    i = j = 0
    for next_i, next_j in [*_anchors(a, b), (len(a), len(b))]:
        if i < next_i and j < next_j:
            yield from ((i + x, j + y, n) for x, y, n in _between(a[i:next_i], b[j:next_j]))
        yield next_i, next_j, int(next_i < len(a))
        i, j = next_i + 1, next_j + 1


def _anchors(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """The longest chain of lines that occur once in each text, in the same order (patience)."""
    in_a, in_b = Counter(a), Counter(b)
    place = {line: j for j, line in enumerate(b) if in_a[line] == in_b[line] == 1}
    pairs = [(i, place[line]) for i, line in enumerate(a) if line in place]
    piles: list[int] = []
    heights = []
    for _, j in pairs:
        heights.append(height := bisect_left(piles, j))
        piles[height : height + 1] = [j]
    chain: list[tuple[int, int]] = []
    for pair, height in zip(reversed(pairs), reversed(heights), strict=True):
        if height == len(piles) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _between(a: list[int], b: list[int]) -> Iterator[Match]:
    # Imported late: an install with nothing to compare does not pay for the load.
    from rapidfuzz.distance import LCSseq, Postfix, Prefix

    head = Prefix.similarity(a, b)
    tail = Postfix.similarity(a[head:], b[head:])
    yield 0, 0, head
    middle_a, middle_b = a[head : len(a) - tail], b[head : len(b) - tail]
    if 0 < len(middle_a) * len(middle_b) <= _EXACT_PAIRS:
        for block in LCSseq.editops(middle_a, middle_b).as_matching_blocks():
            yield head + block.a, head + block.b, block.size
    yield len(a) - tail, len(b) - tail, tail
