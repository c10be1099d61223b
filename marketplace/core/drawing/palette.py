"""The colours of diagrams. They are written once, in the stylesheet."""

import re

from marketplace.resources import STATIC

STYLESHEET = (STATIC / "css" / "diagram.css").read_text(encoding="utf-8")

# The light theme is everything before the dark one.
COLOURS: dict[str, str] = dict(
    re.findall(r"--([\w-]+): (#[0-9a-f]{6});", STYLESHEET.partition("@media")[0])
)
PROVIDERS = frozenset(n.removeprefix("provider-") for n in COLOURS if n.startswith("provider-"))
