"""What a workflow does beyond the repository: pushing, pull requests and closing issues."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.traits.passages import Passage, Patterns
from marketplace.core.workflows.traits.prose import is_asked_for

_OPTIONS = r"(?: +(?:-[cr] +\S+|--(?:repo|git-dir|work-tree) +\S+|--[\w-]+(?:=\S+)?|…)){0,6} +"
_NEAR = r"[^\n;|]{0,200}?"
_PULLS = r"(?:pulls|merge_requests|pullrequests)"
_DONE = r"""[ =:"']{1,5}(?:closed?|done|completed|resolved)\b"""
_COMMANDS = Patterns(
    {
        "pushes": rf"git{_OPTIONS}push\b(?! --dry-run)|gt submit\b",
        "opens-pull-requests": (
            rf"(?:gh|glab|tea|fj|az repos){_OPTIONS}(?:prs?|mr|pulls?) (?:create|new)\b"
            r"|hub pull-request|pulls\.create\b|createpullrequest\b|create_pull_request\b"
            rf"|post\b{_NEAR}/{_PULLS}(?![\w/?])"
            rf"|/{_PULLS}(?![\w/?]){_NEAR}(?:\bpost\b|-f title)"
        ),
        "merges-pull-requests": (
            rf"(?:gh|glab|tea|fj){_OPTIONS}(?:prs?|mr|pulls?) merge\b(?! --disable-auto)"
            r"|pulls\.merge\b|(?:merge|enable)pullrequest(?:automerge)?\b|merge_pull_request\b"
            rf"|{_PULLS}/[^\s/]{{1,60}}/merge\b"
        ),
        "closes-issues": (
            rf"(?:gh|glab|tea|fj|linear|jira){_OPTIONS}issues? (?:close|done)\b"
            rf"|b[dr] close\b|closeissue\b(?= ?\()"
            r"|(?:b[dr] update|issues?[ .](?:update|edit)|issues/)"
            rf"{_NEAR}(?:state|status|state_event){_DONE}|jira issue move \S+{_DONE}"
            rf"|state{_DONE}{_NEAR}/issues/"
        ),
    }
)
_REQUEST = r"(?:prs?|mrs?|(?:pull|merge)[ -]requests?)\b(?![ -](?:comment|review|body|title|desc))"
_ARTICLE = r"(?:(?:an?|the|one|its|your|each|every|all|that|this|their|those|these) )"
_TASK = r"(?:sub-)?(?:issues?|tickets?|beads?)\b"
# Where a verb is an order: at the start of a clause, or after such words as "and" or "must".
_IMPERATIVE = (
    r"(?:^\W{0,4}|[,:;(—–→] ?|\b(?:and|then|or|must|should|always|please|only|also|now|just"
    r"|finally|you|(?:sure|is|need|have|remember|forget|you) to) | - )"
)
_ORDERS = Patterns(
    {
        "pushes": (
            r"(?:force[ -])?push(?=[.,]|$| (?:it|them|and|to (?:the |your )?(?:origin|remote|same"
            r"|branch|github|gitlab|main|pr|current|`|\{\{))|"
            rf" {_ARTICLE}?(?:\S+ ){{0,2}}?(?:branch|commits?|changes|work|fix|result|tag)"
            r"| `?\{\{)"
            r"|(?:faça|haz|haga|fais)(?: o| un)? push\b"
            r"|(?:commit|publish|send|upload) (?:\S+ ){1,3}to (?:origin|the remote)\b"
        ),
        "opens-pull-requests": (
            rf"(?:open|create|submit|raise|file)(?: or update)? {_ARTICLE}"
            rf"(?:(?:new|draft|single|github|gitlab|separate|ready) ){{0,2}}{_REQUEST}"
            rf"|(?:abra|abre|crie|crea|ouvre)(?: \w+){{0,2}} (?:uma?|una?|une) {_REQUEST}"
        ),
        "merges-pull-requests": rf"(?:squash[ -]|auto-)?merge {_ARTICLE}(?:\w+ )?{_REQUEST}",
        "closes-issues": (
            rf"close {_ARTICLE}?(?:\w+ ){{0,2}}?{_TASK}"
            rf"|(?:mark|move|transition|set) {_ARTICLE}?(?:\w+ )?{_TASK}(?: \S+){{0,2}} (?:as|to) "
            r"[`\"']?(?:done|closed|resolved)\b"
        ),
    },
    before=_IMPERATIVE,
)
_CLOSE_IT = re.compile(rf"{_TASK}[^.]{{0,100}}, (close (?:it|them))\b", re.I)


class Effect(NamedTuple):
    kind: str
    by: Literal["code", "prompt"]
    place: SourceLine


def find_effects(passages: Iterable[Passage], *, has_tracker: bool) -> Iterator[Effect]:
    """With no tracker, an issue is a file, and closing it stays within the repository."""
    for passage in passages:
        if passage.kind in ("string", "image"):
            continue
        found = list(_COMMANDS.find(passage.text))
        if passage.is_prose and not passage.is_heading:
            orders = [*_ORDERS.find(passage.text)]
            closing = _CLOSE_IT.finditer(passage.text) if "close " in passage.text.lower() else ()
            orders += (("closes-issues", *it.span(1)) for it in closing)
            found += (order for order in orders if has_tracker or order[0] != "closes-issues")
        by: Literal["code", "prompt"] = "code" if passage.kind in ("hook", "command") else "prompt"
        for kind, start, end in found:
            if is_asked_for(passage, start, end):
                yield Effect(kind, by, passage.place_of(start))
