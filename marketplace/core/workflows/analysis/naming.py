"""Roles and labels, from the names that code gives its calls."""

import posixpath
import re

from marketplace.core.base import limits
from marketplace.core.base.secrets import redact
from marketplace.core.base.text import one_line, shortened
from marketplace.core.workflows.analysis.values import HOLE

# Leaves room for a drafted manifest to tell two agents of one role apart.
_NAME_CHARACTERS = limits.NAME_CHARACTERS // 2 - 4
_COUNTER = re.compile(rf"\b(?:[a-z]|iter|iteration|attempt|round|pass|try)[ #-]?{HOLE}", re.I)
_ACRONYM = re.compile(r"\b(ai|api|ci|cli|e2e|llm|mcp|pr|prd|qa|sdk|tdd|ui|ux)\b")


def computed_role(name: str) -> str:
    """`review #… (round …)` is the role `review`."""
    name = redact(name[:1024])
    return _fixed_words(_COUNTER.sub(HOLE, name)) or _fixed_words(name)


def role_from_prompt(path: str) -> str:
    stem = posixpath.basename(path).partition(".")[0]
    return computed_role(re.sub(r"(?i)\bprompt\b|_prompt", HOLE, stem))


def _fixed_words(name: str) -> str:
    pieces = (piece.strip(" -_#:/.()[]\1\2") for piece in name.split(HOLE))
    return tidied((" " if " " in name else "-").join(dict.fromkeys(filter(None, pieces))))


def tidied(name: str) -> str:
    return shortened(one_line(redact(name).strip()), _NAME_CHARACTERS)


def in_sentence(name: str) -> str:
    """`Pr-Author` is `PR author`."""
    return _spaced(name.lower())


def title(name: str) -> str:
    """`qa-report` is `QA report`, and `planner` is `Planner`."""
    words = _spaced(name)
    return words[:1].upper() + words[1:]


def _spaced(name: str) -> str:
    words = re.sub(r"[-_\s]+", " ", name).strip()
    return _ACRONYM.sub(lambda match: match[0].upper(), words)
