"""Resource names and paths. A path runs from `projects/` on, as links name another host than the one we call."""

import hashlib
import re

from .._model.errors import Refused

NAME = r"[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?"
_KEPT_OF_A_LONG_NAME = 54


def is_name(text: str) -> bool:
    return bool(re.fullmatch(NAME, text))


def checked(what: str, text: str) -> str:
    if not is_name(text.lower()):
        raise Refused(
            f"'{text}' cannot be {what} on Compute Engine. Use at most 63 letters, digits and hyphens, "
            "starting with a letter and not ending in a hyphen."
        )
    return text.lower()


def path_of(link: str) -> str:
    """Text that is no link stays as it is."""
    return re.sub(r"^(?:(?:https:)?//[^/]+)?/?(?:compute/\w+/)?(?=projects/)", "", link)


def leaf(link: str) -> str:
    return link.rstrip("/").rpartition("/")[2]


def scope_of(path: str) -> str:
    """`projects/p/zones/z` or `projects/p/regions/r`."""
    return "/".join(path.split("/")[:4])


def region_of(zone: str) -> str:
    """Takes and gives either a bare name or a path."""
    return zone.replace("/zones/", "/regions/").rpartition("-")[0]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def fitted(text: str) -> str:
    """A valid name for any text. What cannot be kept is replaced by a digest, so that texts stay apart."""
    plain = text.casefold().replace("_", "-")
    if is_name(plain):
        return plain
    kept = re.sub(r"[^a-z0-9]+", "-", plain).lstrip("-0123456789")[:_KEPT_OF_A_LONG_NAME].rstrip("-")
    return f"{kept or 'disk'}-{digest(plain)}"


def own_disks_pattern(vm_name: str) -> str:
    """A regular expression for the name of a VM's boot disk and every name that we may give its other disks."""
    stem = vm_name.partition("--")[0][: _KEPT_OF_A_LONG_NAME - 1]
    return f"{stem}(-.*)?" if stem == vm_name else f"{stem}.*"
