"""The 1200 × 630 share card."""

from dataclasses import dataclass
from functools import cache

from marketplace.core.drawing import fonts, masks
from marketplace.core.drawing.canvas import SOLID, Canvas, tinted
from marketplace.core.drawing.fit import Frame
from marketplace.core.drawing.geometry import Box
from marketplace.core.drawing.layout import Layout
from marketplace.core.drawing.paint import paint_diagram
from marketplace.core.drawing.typeset import Font, one_line, shorten, width, wrap

WIDTH, HEIGHT = 1200, 630
_LEFT, _RIGHT = 56, WIDTH - 56
_ROOM = _RIGHT - _LEFT
_FOOTER = 546  # where the diagram's band ends
_FOOTER_MIDDLE = (_FOOTER + HEIGHT) // 2

_TITLE = Font("display", 60)
_LONG_TITLE = Font("display", 46)
_DESCRIPTION = Font("regular", 27)
_HANDLE = Font("mono", 25)
_TAG = Font("regular", 20)
_NOTE = Font("regular", 16)
_WORDMARK = Font("display", 29)
_BRAND = "Sandmarket"
_MARK = 38
_MOST_TAGS = 4


@dataclass(frozen=True, slots=True)
class CardText:
    name: str
    description: str
    handle: str
    tags: tuple[str, ...]
    version: str = ""


def draw_card(text: CardText, layout: Layout | None) -> bytes:
    lines, band_top = heading(text)
    canvas = _background(band_top).copy()
    for line, baseline, font, colour in lines:
        x = _RIGHT - width(line, font) if fonts.is_right_to_left(line) else _LEFT
        canvas.text(line, x, baseline, font, colour)
    if layout and layout.graph.nodes:
        paint_diagram(canvas, layout, diagram_frame(band_top))
        if layout.graph.inferred:
            canvas.text("inferred", _RIGHT - width("inferred", _NOTE), _FOOTER - 6, _NOTE, "muted")
    else:
        mark = tinted(masks.mark(200), "accent")
        canvas.stamp(mark, WIDTH // 2 - 100, (band_top + _FOOTER) // 2 - 100)
    _footer(canvas, text)
    return canvas.png()


def diagram_frame(band_top: int) -> Frame:
    box = Box(_LEFT - 8, band_top + 22, _RIGHT + 8, _FOOTER - 22)
    return Frame(box, largest=2.0, comfortable=1.1, smallest=0.9, smallest_detailed=1.05)


def _drawable(text: str, font: Font) -> str:
    """The text on one line, or nothing where some of it would be empty boxes."""
    line = one_line(text)
    return line if fonts.can_draw(line, font.face) else ""


def heading(text: CardText) -> tuple[list[tuple[str, int, Font, str]], int]:
    """Each line of the name and description with its baseline, and where they end."""
    name = _drawable(text.name, _TITLE) or _drawable(text.handle, _TITLE) or _BRAND
    font = _TITLE if width(name, _TITLE) <= _ROOM else _LONG_TITLE
    lines = []
    y = 36
    for line in wrap(name, font, _ROOM, 2):
        y += round(font.size * 1.14) - 4 * (font is _TITLE)
        lines.append((line, y, font, "ink"))
    y += 12
    for line in wrap(_drawable(text.description, _DESCRIPTION), _DESCRIPTION, _ROOM, 2):
        y += 37
        lines.append((line, y, _DESCRIPTION, "muted"))
    return lines, y + 36


@cache
def _background(band_top: int) -> Canvas:
    canvas = Canvas.blank(WIDTH, HEIGHT, "surface")
    canvas.rect(Box(-8, -8, WIDTH + 8, 8), 0, "accent", SOLID, SOLID, 1)
    canvas.rect(Box(-8, band_top, WIDTH + 8, _FOOTER), 0, "line", 3, SOLID, 1)
    for y in range(band_top + 12 + (_FOOTER - band_top) % 24 // 2, _FOOTER - 8, 24):
        for x in range(12, WIDTH, 24):
            canvas.rect(Box.around(x, y, 2, 2), 0, "edge", 6, 6, 1)
    left = _wordmark_left()
    canvas.stamp(tinted(masks.mark(_MARK), "accent"), left, _FOOTER_MIDDLE - _MARK // 2 - 5)
    canvas.text(_BRAND, left + _MARK + 11, _FOOTER_MIDDLE + 10, _WORDMARK, "ink")
    return canvas


def _wordmark_left() -> int:
    return round(_RIGHT - width(_BRAND, _WORDMARK)) - _MARK - 11


def _footer(canvas: Canvas, text: CardText) -> None:
    """The handle, then the version and as many tags as there is room for."""
    x, end = float(_LEFT), _wordmark_left() - 40
    if handle := shorten(_drawable(text.handle, _HANDLE), _HANDLE, end - x):
        canvas.text(handle, x, _FOOTER_MIDDLE + 9, _HANDLE, "accent")
        x += width(handle, _HANDLE)
        version = _drawable(text.version and f"@{text.version}", _HANDLE)
        if x + width(version, _HANDLE) <= end:
            canvas.text(version, x, _FOOTER_MIDDLE + 9, _HANDLE, "muted")
            x += width(version, _HANDLE)
        x += 24
    for tag in text.tags[:_MOST_TAGS]:
        label = shorten(_drawable(tag, _TAG), _TAG, 240)
        box = Box(x, _FOOTER_MIDDLE - 18, x + width(label, _TAG) + 28, _FOOTER_MIDDLE + 18)
        if label and box.right <= end:
            canvas.rect(box, 18, "line", 6, 6, 1)
            canvas.text(label, x + 14, _FOOTER_MIDDLE + 7, _TAG, "muted")
            x = box.right + 8
