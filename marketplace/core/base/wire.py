"""Checking JSON from elsewhere against a type: a dataclass, a TypedDict, `dict[str, str]`.

msgspec does the checking, because importing pydantic would double an install's time.
"""

import json
import re
from typing import TypeVar

import msgspec

from marketplace.core.base.text import one_line, shortened

T = TypeVar("T")


class SchemaError(ValueError):
    """Where JSON departs from its type, worded to follow a colon: `files[2].size is missing`."""


def decode(content: bytes | str, shape: type[T]) -> T:
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        raise SchemaError("it is not JSON") from None
    return convert(value, shape)


def convert(value: object, shape: type[T], at: str = "") -> T:
    """Keys that the shape lacks are dropped. `at` is the value's place in a larger document."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as invalid:
        problem, _, path = str(invalid).partition(" - at `$")
    except UnicodeEncodeError:  # JSON can spell half of a surrogate pair
        problem, path = "Invalid Unicode", ""
    place = at + path.removesuffix("`")
    if missing := re.fullmatch("Object missing required field `(.*)`", problem):
        message = f"{place}.{missing[1]} is missing"
    else:
        cause = problem[0].lower() + problem[1:].replace("`", "")
        message = f"{place or 'it'} is not valid ({shortened(cause, 120)})"
    raise SchemaError(one_line(message.removeprefix(".")))
