"""How high each slot stands in its column: Graphviz's answer, or a plain one."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from statistics import fmean

from marketplace.core.drawing import graphviz
from marketplace.core.drawing.columns import Island, Slot
from marketplace.core.drawing.sizes import Sizes

_POINTS_PER_INCH = 72
_TANGLE = 400  # slots; past this, Graphviz is told to settle sooner


def ask_graphviz(islands: list[Island], sizes: Sizes) -> dict[str, float]:
    """Each slot's level, by name. Graphviz sees sizes only, never anyone's text."""
    slots = [slot for island in islands for column in island.columns.values() for slot in column]
    # Its ranks run downwards, so its x is our y.
    dot = [
        f"graph [splines=none, nodesep={_inches(sizes.row_gap)}]",
        'node [shape=box, fixedsize=true, label=""]',
    ]
    if len(slots) > _TANGLE:
        dot.append("graph [mclimit=0.1, nslimit=0.5]")
    dot += [f"{s.name} [width={_inches(s.height + 2 * s.headroom)}]" for s in slots]
    for island in islands:
        for _, passed in island.flows:
            dot += [
                f"{left.name} -> {right.name} [weight={_pull(left, right, passed)}]"
                for left, right in pairwise(passed)
            ]
    plain = graphviz.run(f"digraph {{{';'.join(dot)}}}")
    rows = (line.split() for line in plain.splitlines() if line.startswith("node"))
    return {row[1]: round(float(row[2]) * _POINTS_PER_INCH) for row in rows}


def _inches(pixels: float) -> str:
    return f"{pixels / _POINTS_PER_INCH:.4f}"


def _pull(left: Slot, right: Slot, passed: list[Slot]) -> int:
    """The main line stays straight, and an edge that skips steps bends around it."""
    if passed[-1].column - passed[0].column == 2:
        return 4
    return 1 if left.node or right.node else 4


def settle(island: Island, levels: Mapping[str, float], sizes: Sizes) -> None:
    """Give each slot its level. Without one, it lines up with what leads to it."""
    leading = defaultdict(list)
    for _, passed in island.flows:
        for left, right in pairwise(passed):
            leading[right].append(left)
    for column in island.columns.values():
        for slot in column:
            if slot.name in levels:
                slot.y = levels[slot.name]
            elif leading[slot]:
                slot.y = fmean([left.y for left in leading[slot]])
        column.sort(key=lambda slot: slot.y)
        _spread(column, sizes.row_gap)
    for _, passed in island.flows:
        for after, slot, before in zip(passed[::-1], passed[-2::-1], passed[-3::-1], strict=False):
            _straighten(before, slot, after, island.columns[slot.column], sizes.row_gap)


def _straighten(before: Slot, slot: Slot, after: Slot, column: list[Slot], gap: int) -> None:
    """One bend looks better than two: line up with a neighbour, where there is room."""
    if slot.y in (before.y, after.y):
        return
    for y in (after.y, before.y):
        if abs(y - slot.y) < 2 * gap and all(
            (y - other.y) * (1 if slot.y > other.y else -1)
            >= (slot.height + other.height) / 2 + other.headroom + gap
            for other in column
            if other is not slot
        ):
            slot.y = y
            return


def _spread(column: list[Slot], gap: int) -> None:
    """Part the slots that are too close, moving each as little as possible."""
    if len(column) == 1:
        column[0].y = round(column[0].y)
        return
    offsets = [0.0]
    for above, below in pairwise(column):
        offsets.append(offsets[-1] + (above.height + below.height) / 2 + below.headroom + gap)
    crowds: list[tuple[float, int]] = []  # slots that move as one: where they start, and how many
    for slot, offset in zip(column, offsets, strict=True):
        start, count = slot.y - offset, 1
        while crowds and crowds[-1][0] > start + 2:  # rounding may take a pixel or two
            other, others = crowds.pop()
            start, count = (other * others + start * count) / (others + count), others + count
        crowds.append((start, count))
    starts = (start for start, count in crowds for _ in range(count))
    for slot, offset, start in zip(column, offsets, starts, strict=True):
        slot.y = round(start + offset)
