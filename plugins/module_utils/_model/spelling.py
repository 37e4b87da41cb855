"""Choices and names as people type them."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def plain(text: str) -> str:
    """Equal whatever the letter case and the separators."""
    return re.sub(r"[\s_-]", "", text).lower()


def matching(name: str, candidates: Iterable[T], name_of: Callable[[T], str]) -> list[T]:
    """Those with just that name, or else those that differ in letter case."""
    named = [each for each in candidates if name_of(each).casefold() == name.casefold()]
    return [each for each in named if name_of(each) == name] or named
