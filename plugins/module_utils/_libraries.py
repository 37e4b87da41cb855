"""A provider's library is needed only by its users."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ._model.errors import Refused


@contextmanager
def needing(purpose: str, packages: str) -> Iterator[None]:
    """Put this round the import of code that imports a third-party library."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("ansible_collections"):
            raise
        raise Refused(
            f"{purpose} needs a Python library that is missing ({error.name}). "
            f"Run: {sys.executable} -m pip install {packages}"
        ) from error
