"""Tags are an open vocabulary, in one spelling each."""

import re
import unicodedata

from marketplace.core.base import limits
from marketplace.core.base.text import one_line

# Unseen characters that come along with copied text. Joiners stay: some scripts spell with them.
_PASTED_ALONG = re.compile(r"[\xad\u200b\u200e\u200f\u2060\ufeff]")


def fold_tag(tag: str) -> str:
    """`Code Review` and `code-review` are one tag."""
    visible = _PASTED_ALONG.sub("", tag)
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    return "-".join(folded.split())


def tag_problem(tag: str) -> str | None:
    """Why a tag cannot be the tail of `/tags/TAG`, if it cannot."""
    folded = fold_tag(tag)
    if not folded:
        return "is empty. Remove it"
    if one_line(tag) != tag:
        return "holds a control character. Remove that character"
    if len(folded) > limits.TAG_CHARACTERS:
        return f"is over the limit of {limits.TAG_CHARACTERS} characters once folded. Shorten it"
    if {"", ".", ".."} & set(folded.split("/")):
        return 'would not work in a URL. Put a word, other than "." or "..", on each side of a "/"'
    return None
