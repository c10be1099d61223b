"""A badge for READMEs."""

from html import escape

from marketplace.core.drawing.shapes import COLOURS
from marketplace.core.drawing.typeset import Font, one_line, shorten, width

_BADGE_FONT = Font("regular", 11)
_BADGE_PADDING = 7
_BADGE_TEXT_WIDTH = 320


def badge(label: str, value: str) -> str:
    label, value = (
        shorten(one_line(text), _BADGE_FONT, _BADGE_TEXT_WIDTH) for text in (label, value)
    )
    left, right = (round(width(text, _BADGE_FONT)) + 2 * _BADGE_PADDING for text in (label, value))
    title = escape(f"{label}: {value}")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img" '
        f'aria-label="{title}"><title>{title}</title>'
        f'<path fill="{COLOURS["ink"]}" d="M{left} 0H4a4 4 0 0 0-4 4v12a4 4 0 0 0 4 4H{left}z"/>'
        f'<path fill="{COLOURS["accent"]}" '
        f'd="M{left} 0h{right - 4}a4 4 0 0 1 4 4v12a4 4 0 0 1-4 4H{left}z"/>'
        f'<g fill="{COLOURS["surface"]}" font-family="Inter,Verdana,sans-serif" '
        f'font-size="{_BADGE_FONT.size}">'
        f"{_badge_text(label, 0, left)}{_badge_text(value, left, right)}</g></svg>"
    )


def _badge_text(text: str, x: int, room: int) -> str:
    # The viewer's font is unknown, so the text is held to the width that was measured.
    return (
        f'<text x="{x + _BADGE_PADDING}" y="14" textLength="{room - 2 * _BADGE_PADDING}" '
        f'lengthAdjust="spacingAndGlyphs">{escape(text)}</text>'
    )
