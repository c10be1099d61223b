"""Checking the types in JSON from elsewhere. Importing pydantic would double an install's time.

A shape is a type, None, a tuple of alternatives, a list of one shape, or a dict of shapes. In a
dict, a key that ends in "?" may be absent, "*" stands for every key, and other keys are ignored.
"""

from collections.abc import Iterator
from typing import Any


def misfit(value: Any, shape: Any) -> str | None:
    """Where a value first departs from a shape, such as `files[2].size`."""
    return next((place.removeprefix(".") or "it" for place in _misfits(value, shape, "")), None)


def _misfits(value: Any, shape: Any, place: str) -> Iterator[str]:
    if isinstance(shape, tuple):
        if all(misfit(value, choice) for choice in shape):
            yield place
    elif isinstance(shape, list) and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _misfits(item, shape[0], f"{place}[{index}]")
    elif isinstance(shape, dict) and isinstance(value, dict):
        for key, inner in shape.items():
            for name in value if key == "*" else [key.removesuffix("?")]:
                if name in value or name == key:
                    yield from _misfits(value.get(name), inner, f"{place}.{name}")
    elif type(value) is not shape and not (value is shape is None):
        yield place
