"""What text brings along when it is copied from a web page or a chat."""

import re


def pasting_fault(text: str, line: int) -> str | None:
    """The likely cause of a syntax error on that line. A parser may notice one a line late."""
    nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line])
    if re.search(r"^\s*```", nearby, re.M):
        return "it has a Markdown code fence. Remove the lines that start with ```"
    if re.search(r"(^|[=:]) *\u00a0|\u00a0 *[=:]", nearby, re.M):
        return "there is a no-break space on this line or the one above. Type a plain space"
    if re.search(r"(^|[=:\[]) *[“‘]", nearby, re.M):
        return 'strings take straight quotes. Use "'
    return None
