"""The ways of working that a workflow's prompts ask for, and the label that picks its issues."""

import re
from itertools import chain
from typing import NamedTuple

from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.analysis.domain.values import shown
from marketplace.core.workflows.analysis.sandcastle.prompts import Prompt, beginnings, prompt_path
from marketplace.core.workflows.traits.passages import Patterns
from marketplace.core.workflows.traits.prose import is_asked_for, sentences


class Practice(NamedTuple):
    tag: str
    phrase: str  # follows "asks for"
    pattern: str


# The stock prompts ask for TDD, and for none of the others.
_PRACTICES = (
    Practice("tdd", "TDD", r"tdd\b|rgr\b|test.driven|red\W{1,5}green|failing tests? first"),
    Practice(
        "security",
        "a security review",
        r"security (?:review|audit|scan)|owasp|threat model|leak.audit|semgrep|gitleaks",
    ),
    Practice(
        "browser-testing",
        "browser tests",
        r"playwright\b|cypress\b|agent-browser|browser (?:tests?|verification|qa)\b",
    ),
    Practice("qa", "QA steps", r"(?:manual )?qa (?:steps|checklist|plan|instructions|report)\b"),
    Practice("accessibility", "accessibility checks", r"accessibility\b|a11y\b|wcag\b"),
    Practice("mutation-testing", "mutation tests", r"mutation test|stryker\b"),
    Practice("acceptance-criteria", "acceptance checks", r"acceptance criteri(?:a|on)\b"),
    Practice("adr", "ADR compliance", r"adrs?\b|architecture decision"),
    Practice("agent-skills", "agent skills", r"skill\.md\b|(?:use|invoke|load) the \S+ skill\b"),
    Practice("conventional-commits", "Conventional Commits", r"conventional.commit"),
    Practice("changelog", "a changelog entry", r"(?:update|add an?) (?:the )?`?change(?:log|set)"),
    Practice(
        "linting",
        "linting",
        r"(?:run|pnpm|yarn|bun|make) lint\b|cargo clippy|ruff check|golangci-lint|biome check",
    ),
)
_PATTERNS = Patterns({practice.tag: practice.pattern for practice in _PRACTICES})
_LABEL = re.compile(
    r"""issue list\b[^|;\n]{0,200}? (?:--label|-l)[ =]["']?(\w[\w:/.-]{0,29})(?:["' ]|$)"""
)


def find_practices(analysis: Analysis) -> list[Practice]:
    paths = {prompt_path(path) for call in analysis.calls for path in call.prompt_files}
    prompts = [prompt for path, prompt in analysis.prompts.items() if path in paths]
    inline = dict.fromkeys(text for call in analysis.calls for text in call.prompts)
    found = {
        tag
        for prompt in beginnings(chain(prompts, (Prompt("", shown(text)) for text in inline)))
        for sentence in sentences(prompt.file, prompt.text)
        for tag, start, end in _PATTERNS.find(sentence.text)
        if sentence.kind != "comment" and is_asked_for(sentence, start, end)
    }
    return [practice for practice in _PRACTICES if practice.tag in found]


def issue_label(analysis: Analysis) -> str:
    """The label that issues must have, if the workflow lists only those with one."""
    access = (it.detail for here in analysis.facts.access.values() for it in here)
    commands = (*(block.command for block in analysis.blocks), *access)
    labels = {match[1] for command in commands for match in _LABEL.finditer(command)}
    return labels.pop() if len(labels) == 1 else ""
