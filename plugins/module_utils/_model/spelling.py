"""A choice as people type it."""

import re


def plain(text: str) -> str:
    """Equal whatever the letter case and the separators."""
    return re.sub(r"[\s_-]", "", text).lower()
