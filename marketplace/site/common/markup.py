"""One pass over rendered Markdown that adds anchors and emoji, colours code and places images.

It also closes every element, and gives up on markup that is too deep or too plentiful. Cleaning
takes quadratic time in the depth, so this is what keeps a README from holding up a publish.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from html import escape
from html.parser import HTMLParser

import emoji

from marketplace.core.base import limits
from marketplace.site.common.highlight import MAX_CHARACTERS, highlighted_lines

IMAGE_LINK_CLASS = "image-link"

_VOID = {"br", "col", "hr", "img", "input", "wbr"}
_HEADINGS = {f"h{level}" for level in range(1, 7)}
# These end by themselves where the next one starts.
_SELF_ENDING = {"p", "li", "dt", "dd", "td", "th", "tr"}
_HIGHLIGHTED_BLOCKS = 200
_ANCHOR_CHARACTERS = 500
# An anchor keeps letters, their marks, digits and "_". What joins or styles an emoji stays too.
_ANCHOR_CATEGORIES = ("L", "M", "Nd", "Nl", "Pc")
_ANCHOR_OTHERS = " -\u200c\u200d"
_SHORTCODE = re.compile(r"(?<![^\W_]):[a-z0-9_+-]{1,60}:")
_VERBATIM = {"code", "pre", "tt"}

Attributes = dict[str, str]


@dataclass(frozen=True)
class Image:
    """Where an image is. One that is not `shown` becomes a link to there, or its description."""

    url: str | None
    shown: bool


class TooMuchMarkup(Exception):
    pass


@dataclass(frozen=True)
class _OpenElement:
    tag: str
    attributes: Attributes
    start: int  # the place of its start tag among the pieces
    text_start: int


class Rewriter(HTMLParser):
    def __init__(self, tags: set[str], find_image: Callable[[str], Image], demote: bool) -> None:
        super().__init__()
        self._tags = tags
        self._find_image = find_image
        self._demote = demote
        self._pieces: list[str] = []
        self._texts: list[str] = []
        self._open: list[_OpenElement] = []
        self._anchors: Counter[str] = Counter()
        self._elements = 0
        self._highlighted: list[int] = []

    def rewrite(self, markup: str) -> str:
        # No `close()`: it would rescan an unfinished tag from each "<" inside it.
        self.feed(markup)
        self._close_down_to(0)
        return "".join(self._pieces)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in self._tags:
            return
        self._elements += 1
        if self._elements > limits.README_ELEMENTS or len(self._open) >= limits.README_DEPTH:
            raise TooMuchMarkup
        attributes = {name: value or "" for name, value in attrs}
        if tag != "code":
            attributes.pop("class", None)  # or a README could borrow the site's looks
        if tag == "img":
            self._pieces.append(self._image(attributes))
        elif tag in _VOID:
            self._pieces.append(_start_tag(tag, attributes))
        else:
            if tag in _SELF_ENDING and self._open and self._open[-1].tag == tag:
                self.handle_endtag(tag)
            self._open.append(_OpenElement(tag, attributes, len(self._pieces), len(self._texts)))
            self._pieces.append("")

    def handle_endtag(self, tag: str) -> None:
        for depth in reversed(range(len(self._open))):
            if self._open[depth].tag == tag:
                self._close_down_to(depth)
                return

    def handle_data(self, data: str) -> None:
        self._texts.append(data)  # an anchor is made of a shortcode's name, not of its emoji
        if ":" in data and not any(element.tag in _VERBATIM for element in self._open):
            data = _SHORTCODE.sub(lambda code: _emoji().get(code[0], code[0]), data)
        self._pieces.append(escape(data, quote=False))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """`<![…>` is a comment, as in a browser. The inherited method raises on most of them."""
        return self.parse_bogus_comment(i)

    def _close_down_to(self, depth: int) -> None:
        while len(self._open) > depth:
            element = self._open.pop()
            tag, attributes = element.tag, element.attributes
            if tag in _HEADINGS:
                if "id" not in attributes:
                    attributes["id"] = self._anchor(self._text_of(element))
                tag = f"h{min(int(tag[1]) + self._demote, 6)}"
            elif tag == "code" and (language := attributes.pop("class", "")):
                self._highlight(element, language.removeprefix("language-"))
            self._pieces[element.start] = _start_tag(tag, attributes)
            self._pieces.append(f"</{tag}>")

    def _text_of(self, element: _OpenElement) -> str:
        return "".join(self._texts[element.text_start :])

    def _anchor(self, heading: str) -> str:
        words = heading.strip().lower()[:_ANCHOR_CHARACTERS]
        anchor = slug = "".join(filter(_is_in_anchors, words)).replace(" ", "-")
        while anchor in self._anchors:
            self._anchors[slug] += 1
            anchor = f"{slug}-{self._anchors[slug]}"
        self._anchors[anchor] = 0
        return anchor

    def _highlight(self, element: _OpenElement, language: str) -> None:
        """All of a document's code shares one allowance; the rest stays plain."""
        if len(self._highlighted) >= _HIGHLIGHTED_BLOCKS:
            return
        code = self._text_of(element)
        self._highlighted.append(len(code))
        if sum(self._highlighted) <= MAX_CHARACTERS:
            self._pieces[element.start + 1 :] = ["\n".join(highlighted_lines(code, language))]

    def _image(self, attributes: Attributes) -> str:
        image = self._find_image(attributes.get("src", "").strip())
        if image.url and image.shown:
            return _start_tag("img", {"alt": ""} | attributes | {"src": image.url})
        label = escape(attributes.get("alt", "").strip() or "Image")
        if image.url and not any(element.tag == "a" for element in self._open):
            label = f"{_start_tag('a', {'href': image.url})}{label}</a>"
        return f'<span class="{IMAGE_LINK_CLASS}">{label}</span>'


def _is_in_anchors(character: str) -> bool:
    is_of_word = unicodedata.category(character).startswith(_ANCHOR_CATEGORIES)
    return is_of_word or character in _ANCHOR_OTHERS


@cache
def _emoji() -> dict[str, str]:
    """By shortcode. GitHub's are the aliases, and Unicode's names where it has none."""
    whole = emoji.STATUS["fully_qualified"]
    known = {text: it for text, it in emoji.EMOJI_DATA.items() if it["status"] <= whole}
    names = {it["en"]: text for text, it in known.items()}
    return names | {name: text for text, it in known.items() for name in it.get("alias", ())}


def _start_tag(tag: str, attributes: Attributes) -> str:
    written = (f' {name}="{escape(value)}"' for name, value in attributes.items() if name.isalpha())
    return f"<{tag}{''.join(written)}>"
