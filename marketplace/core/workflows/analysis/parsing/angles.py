"""A limit on nested `<`, checked before parsing.

Each `<` may be a comparison or the start of type arguments, and tree-sitter keeps both readings.
A syntax error under many of them then takes quadratic time, in one step that nothing can cut off.
"""

import re

MAX_OPEN_ANGLES = 500

_TOKENS = re.compile(
    rb"""//[^\n]*+ | /\*.*?(?:\*/|\Z) | "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'?
    | <<++ | <= | => | (?P<angle><) | (?P<close>>) | (?P<open>[(\[{]) | (?P<shut>[)\]}])
    | (?P<no_type>[;=] | && | \|\| | \b(?:if|while|return|case)\b)""",
    re.X | re.S,
)


def excess_angle(source: bytes) -> int | None:
    """The offset of the first `<` that is past the limit."""
    if source.count(b"<") <= MAX_OPEN_ANGLES:
        return None
    count, outer = 0, [0]  # how many are open here, and were at each bracket around here
    for token in _TOKENS.finditer(source):
        match token.lastgroup:
            case "angle" if count == MAX_OPEN_ANGLES:
                return token.start()
            case "angle":
                count += 1
            case "close":
                count = max(count - 1, outer[-1])
            case "open":
                outer.append(count)
            case "shut" if len(outer) > 1:
                count = outer.pop()
            case "no_type":
                count = outer[-1]
    return None
