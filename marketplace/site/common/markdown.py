"""Markdown as GitHub renders it, cleaned of anything that could run or phone home.

Heading anchors are GitHub's, so they are always lower case. The site's own ids all start with
a capital letter, which is why the two never clash.
"""

import html
import re
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

import cmarkgfm
import nh3

from marketplace.site.common.front_matter import split_front_matter
from marketplace.site.common.markup import Image, Rewriter, TooMuchMarkup

# Given a relative path and whether it is an image's, the URL to use, or None for none.
Resolver = Callable[[str, bool], str | None]

_TAGS = nh3.ALLOWED_TAGS - {"area", "map", "article", "aside", "footer", "header", "nav"}
_TAGS |= {"input", "tfoot"}
_ATTRIBUTES = {
    "*": {"id", "title", "align", "dir", "lang"},
    "a": {"href", "name"},
    "details": {"open"},
    "img": {"src", "alt", "width", "height"},
    "input": {"checked"},
    "ol": {"start"},
    "span": {"class"},  # only the rewriter's own get this far
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_FORCED_ATTRIBUTES = {
    "input": {"type": "checkbox", "disabled": "", "aria-label": "Done"},
    "img": {"loading": "lazy"},
    # These scroll sideways, so the keyboard must reach them.
    "pre": {"tabindex": "0"},
    "table": {"tabindex": "0"},
}
_OWN_PATH = re.compile(r"/\w")
_ALERT = re.compile(r"(?<=<blockquote>\n<p>)\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]")
_EXTENSIONS = ["table", "autolink", "strikethrough", "tasklist", "tagfilter"]
_OPTIONS = cmarkgfm.Options.CMARK_OPT_UNSAFE | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
_AS_WRITTEN = "<p><em>This has too much markup to format, so it is shown as written.</em></p>"


def render(
    markdown: str, resolve: Resolver, *, demote_headings: bool = False, anchors: bool = True
) -> str:
    """Leave the anchors out where several texts share a page, since their ids could clash."""
    table, body = split_front_matter(markdown)
    markup = table + cmarkgfm.markdown_to_html_with_extensions(body, _OPTIONS, _EXTENSIONS)
    markup = _ALERT.sub(lambda alert: f"<strong>{alert[1].title()}</strong><br>", markup)
    try:
        markup = Rewriter(_TAGS, lambda url: _image(url, resolve), demote_headings).rewrite(markup)
    except (TooMuchMarkup, ValueError):  # the second is for `&#…;` with thousands of digits
        markup = as_written(markdown)
    return nh3.clean(
        markup,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        set_tag_attribute_values=_FORCED_ATTRIBUTES,
        attribute_filter=lambda _tag, name, value: _attribute(name, value, resolve, anchors),
        url_schemes={"http", "https", "mailto"},
        link_rel="nofollow noopener noreferrer",
    )


def as_written(markdown: str) -> str:
    return f'{_AS_WRITTEN}<pre tabindex="0">{html.escape(markdown)}</pre>'


def plain_text(rendered: str) -> str:
    return " ".join(html.unescape(nh3.clean(rendered, tags=set())).split())


def _attribute(name: str, value: str, resolve: Resolver, anchors: bool) -> str | None:
    match name:
        case "id" | "name":
            return value.lower() if anchors and value else None
        case "href":
            return _url(value.strip(), False, resolve)
    return value


def _image(written: str, resolve: Resolver) -> Image:
    """Only our own images are shown: another site's would tell it who reads the page."""
    url = _url(written, True, resolve)
    return Image(url, shown=url is not None and _OWN_PATH.match(url) is not None)


def _url(url: str, is_image: bool, resolve: Resolver) -> str | None:
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme or parts.netloc:
        return url
    fragment = "#" + unquote(parts.fragment) if parts.fragment else ""
    if not parts.path:
        return fragment.lower().replace("#user-content-", "#", 1)  # GitHub's prefix for ids
    resolved = resolve(unquote(parts.path), is_image)
    return resolved and resolved + fragment
