"""Where a workflow's tasks come from."""

from collections.abc import Sequence

from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.traits.passages import Passage, Patterns
from marketplace.core.workflows.traits.prose import is_asked_for

_NEAR = r"[^\n;|]{0,120}?"
_FOLDER = r"(?:issues|tasks|tickets|backlog|todos?|stories)"
_TASK_FILE = rf"(?:{_FOLDER}|prd)\.(?:md|json|ya?ml|txt)\b"
_LISTS = Patterns(
    {
        "gitlab-issues": rf"glab (?:issue list|api\b{_NEAR}issues)|api/v4/{_NEAR}issues",
        "gitea-issues": rf"(?:tea|fj) issues? (?:list|ls|search|--)|api/v1/repos/{_NEAR}issues"
        r"|(?:gitea|forgejo)_\w{0,20}(?:url|host)[^\n]{0,300}?/issues",
        "github-issues": r"gh (?:(?:-r|--repo) \S+ )?(?:issue list|search issues|project item-list)"
        rf"|(?:gh api|api\.github\.com){_NEAR}/issues(?![\w/])|issues\.listforrepo",
        "linear": r"(?:api|mcp)\.linear\.app|linear/sdk|linear(?:is|-cli)? issues? (?:list|search)",
        "jira": r"jira (?:issue list|workitem search)|rest/api/[23]/search",
        "beads": r"b[dr] (?:ready|list)\b",
        "files": rf"(?:ls|cat|find|grep|rg|jq|for \w+ in) [^\n;|`]{{0,80}}?(?<![\w-])"
        rf"(?:{_FOLDER}/|(?<=/){_FOLDER}(?![\w./-])|{_FOLDER}\.(?:md|json|ya?ml|txt)\b|prd\.json)"
        rf"|^(?!repos/|/)[\w./-]{{1,60}}/{_FOLDER}/?$",
    }
)
_MENTIONS = Patterns(
    {
        "gitlab-issues": r"glab issue|gitlab issues?\b",
        "gitea-issues": r"tea issues?\b|(?:gitea|forgejo) issues?\b",
        "github-issues": r"gh issue (?:view|close|edit|comment)|github issues?\b",
        "linear": r"linear (?:issue|ticket|mcp|api|project)|linear_api_key|mcp__linear",
        "jira": r"jira\b|jira_|atlassian\.net",
        "beads": r"b[dr] (?:show|close|update)\b",
        "files": rf"{_TASK_FILE}|\.scratch\b|{_FOLDER}/[^\s/]{{0,60}}\.md\b",
    }
)


def find_task_sources(passages: Sequence[Passage]) -> dict[str, SourceLine]:
    """What it lists tasks from. Failing that, what it names most often."""
    listed = _places(_LISTS, passages)
    if not listed:
        named = _places(_MENTIONS, passages)
        listed = dict(sorted(named.items(), key=lambda item: -len(item[1]))[:1])
    return {source: places[0] for source, places in listed.items()}


def _places(patterns: Patterns, passages: Sequence[Passage]) -> dict[str, list[SourceLine]]:
    found: dict[str, list[SourceLine]] = {}
    for passage in passages:
        if passage.kind not in ("comment", "image"):
            for source, start, end in patterns.find(passage.text):
                if is_asked_for(passage, start, end):
                    found.setdefault(source, []).append(passage.place_of(start))
    return found
