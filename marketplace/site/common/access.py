"""What a private site shows to strangers. A route that says nothing is for members alone."""

from collections.abc import Callable
from typing import Any, TypeVar

AnyView = TypeVar("AnyView", bound=Callable[..., Any])


def open_to_strangers(view: AnyView) -> AnyView:
    """Mark a view or an API operation that answers anyone, even on a private site.

    It must say nothing of the catalogue, not even whether a package exists.
    """
    view.is_open_to_strangers = True  # type: ignore[attr-defined]
    return view


def is_open(view: Callable[..., Any]) -> bool:
    return getattr(view, "is_open_to_strangers", False)
