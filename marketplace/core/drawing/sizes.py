"""How large the parts of a diagram are, in full and in the compact form for small spaces."""

import math
import re
from dataclasses import dataclass

from marketplace.core.base.graph import Edge, Node
from marketplace.core.drawing.typeset import Font, halves, one_line, width

PROVIDER_FONT = Font("regular", 12)
DETAIL_FONT = Font("mono", 11)
PILL_FONT = Font("regular", 12)
MARK_FONT = Font("semibold", 11)
STEP_FONT = Font("regular", 13)

LINE_HEIGHT = 18
LABEL_LINE_HEIGHT = 16
PILL_HEIGHT = 22
PILL_PADDING = 9
DOT_ROOM = 13  # a provider's dot and the space after it
ICON_SIZE = 16
ICON_ROOM = 22
MARK_WIDTH = 24  # "×N"
MARK_ROOM = 30
ARROW_LENGTH = 7

_DECK_NAME = re.compile(r"(@[\w-]+/)(\S+)")


@dataclass(frozen=True, slots=True)
class Sizes:
    detailed: bool  # with providers, models and edge labels
    label_font: Font
    longest_text: int
    longest_label: int  # on one line; a step's is shorter still
    narrowest: int
    padding: int
    agent_height: int  # with its label alone
    step_height: int
    radius: int
    stack_step: int  # how far each card of a fan-out shows behind the one in front
    column_gap: int
    row_gap: int
    lane_gap: int  # between a loop and what it passes

    def font(self, node: Node) -> Font:
        return STEP_FONT if node.muted else self.label_font

    def label_lines(self, node: Node) -> tuple[str, ...]:
        label = one_line(node.label)
        room = self.longest_label * (0.7 if node.muted else 1)
        scoped = _DECK_NAME.fullmatch(label)
        if scoped and width(label, self.font(node)) > room:
            # An ellipsis would keep the scope, and lose the name that tells decks apart.
            return scoped.groups() if self.detailed else (scoped[2],)
        return halves(label) if width(label, self.font(node)) > room else (label,)

    def small_lines(self, node: Node) -> tuple[str, str]:
        """The provider and the detail, where they are shown."""
        if node.muted or not self.detailed:
            return "", ""
        return one_line(node.provider), one_line(node.detail)

    def node(self, node: Node) -> tuple[int, int]:
        provider, detail = self.small_lines(node)
        lines = self.label_lines(node)
        label = min(max(width(line, self.font(node)) for line in lines), self.longest_text)
        label += ICON_ROOM * node.muted + MARK_ROOM * node.fan_out
        small = max(width(provider, PROVIDER_FONT) + DOT_ROOM, width(detail, DETAIL_FONT))
        wide = max(label, min(small, self.longest_text)) + 2 * self.padding
        wide = max(wide, 0 if node.muted else self.narrowest) + 2 * self.stack_step * node.fan_out
        high = self.agent_height + LINE_HEIGHT * (bool(provider) + bool(detail))
        high = self.step_height if node.muted else high
        return _even(wide), high + LABEL_LINE_HEIGHT * (len(lines) - 1)

    def pill(self, edge: Edge) -> int:
        """The width of an edge's label, or 0 where it has none."""
        label = one_line(edge.label) if self.detailed else ""
        if not label:
            return 0
        return _even(min(width(label, PILL_FONT), self.longest_text) + 2 * PILL_PADDING)


def _even(length: float) -> int:
    """Centres then fall on whole pixels, where lines are sharp."""
    return 2 * math.ceil(length / 2)


FULL = Sizes(
    detailed=True,
    label_font=Font("semibold", 15),
    longest_text=176,
    longest_label=168,
    narrowest=112,
    padding=14,
    agent_height=42,
    step_height=38,
    radius=11,
    stack_step=6,
    column_gap=44,
    row_gap=28,
    lane_gap=30,
)
COMPACT = Sizes(
    detailed=False,
    label_font=Font("semibold", 14),
    longest_text=116,
    longest_label=84,
    narrowest=56,
    padding=10,
    agent_height=34,
    step_height=30,
    radius=9,
    stack_step=4,
    column_gap=24,
    row_gap=14,
    lane_gap=18,
)
