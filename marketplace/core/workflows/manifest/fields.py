"""The kinds of value in workflow.json, each with its check and its JSON Schema."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_core import PydanticCustomError

from marketplace.core.base import limits, versions
from marketplace.core.base.licences import licence_problem
from marketplace.core.base.paths import path_problem
from marketplace.core.base.tags import tag_problem
from marketplace.core.base.urls import url_problem
from marketplace.core.workflows.layout import FOLDER, listed_path_problem
from marketplace.core.workflows.ranges import is_range

T = TypeVar("T")


@dataclass(frozen=True)
class Constraint:
    """A check on a string. `problem` says what is wrong with it and how to mend it, or None."""

    code: str
    problem: Callable[[str], str | None]
    pattern: str = ""  # as much of the check as JSON Schema can say

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return AfterValidator(self._check).__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | ({"pattern": self.pattern} if self.pattern else {})

    def _check(self, value: str) -> str:
        if problem := self.problem(value):
            raise PydanticCustomError("rule", "{problem}", {"code": self.code, "problem": problem})
        return value


def matching(code: str, pattern: str, problem: str) -> Constraint:
    return Constraint(
        code, lambda text: None if re.fullmatch(pattern, text) else problem, f"^{pattern}$"
    )


def plain_directory(path: str) -> str:
    """`./tools/review/` is `tools/review`, and `.` is the root."""
    return "" if path == "." else path.removeprefix("./").removesuffix("/")


def _directory_problem(path: str) -> str | None:
    return path_problem(plain) if (plain := plain_directory(path)) else None


def _blank_problem(text: str) -> str | None:
    unseen = ("Zs", "Zl", "Zp", "Cc", "Cf")  # spaces, control and zero-width characters
    is_blank = all(unicodedata.category(character) in unseen for character in text)
    return "is empty. Fill it in" if is_blank else None


def _range_problem(text: str) -> str | None:
    if is_range(text):
        return None
    return 'is not an npm version range. Write one such as ">=0.12.0 <0.14.0" or "^0.13.0"'


def _refuse_null(value: object) -> object:
    if value is None:
        raise PydanticCustomError("null", "null")
    return value


def _refuse_boolean(value: object) -> object:
    """To Python, `true` is 1. To JSON, `1.0` is."""
    if isinstance(value, bool):
        return str(value)
    return 1 if value == 1 else value


class _NotNullInSchema:
    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema)["anyOf"][0]


# A key that may be left out, but not set to null.
Omissible = Annotated[T | None, BeforeValidator(_refuse_null), _NotNullInSchema()]

_FILLED = Constraint("empty-value", _blank_problem, r"\S")
_NPM_NAME = r"[a-z0-9][a-z0-9._-]*"

SchemaVersion = Annotated[Literal[1], BeforeValidator(_refuse_boolean)]
Provider = Literal["claude-code", "codex", "pi", "opencode", "cursor", "copilot"]
Sandbox = Literal["docker", "podman", "vercel", "custom"]

Label = Annotated[str, Field(max_length=limits.NAME_CHARACTERS)]
Name = Annotated[Label, _FILLED]
Description = Annotated[str, Field(max_length=limits.DESCRIPTION_CHARACTERS), _FILLED]
Licence = Annotated[Label, Constraint("invalid-license", licence_problem, r"\S")]
VersionRange = Annotated[Name, Constraint("invalid-version-range", _range_problem)]
Directory = Annotated[str, Constraint("unsafe-path", _directory_problem)]
Tag = Annotated[
    str, Field(max_length=limits.TAG_CHARACTERS), Constraint("invalid-tag", tag_problem, r"\S")
]
Url = Annotated[
    str,
    Field(max_length=limits.URL_CHARACTERS),
    Constraint("invalid-url", url_problem, r"^[Hh][Tt][Tt][Pp][Ss]?://\S+$"),
]
ListedPath = Annotated[
    str,
    Field(max_length=limits.PATH_CHARACTERS),
    Constraint("unsafe-path", path_problem),
    Constraint("forbidden-path", listed_path_problem, rf"^{re.escape(FOLDER)}/"),
]
Slug = Annotated[
    str,
    matching(
        "invalid-slug",
        r"[a-z0-9-]{3,64}",
        'is not a slug. Use 3 to 64 lower-case letters, digits and hyphens, as in "review-loop"',
    ),
]
Version = Annotated[
    str,
    Field(max_length=versions.MAX_CHARACTERS),
    matching(
        "invalid-version",
        versions.PATTERN,
        'is not strict semver. Write three numbers with no "v" or leading zero, such as "1.2.0"',
    ),
]
EnvName = Annotated[
    Label,
    matching(
        "invalid-env-name",
        r"[A-Za-z_][A-Za-z0-9_]*",
        'is not a shell-safe name. Use letters, digits and "_", and do not start with a digit',
    ),
]
PackageName = Annotated[
    Label,
    matching(
        "invalid-package-name",
        rf"(?:@{_NPM_NAME}/)?{_NPM_NAME}",
        'is not an npm package name. Write one such as "@ai-hero/sandcastle"',
    ),
]
