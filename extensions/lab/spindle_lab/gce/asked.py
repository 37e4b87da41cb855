"""One request as a handler sees it, the checks that many handlers share, and paged lists."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from .errors import ApiError, Json, bad_request, invalid
from .render import present
from .state import Cloud, Pairs, Resource


@dataclass(frozen=True)
class Asked:
    cloud: Cloud
    version: str
    path: str  # of the resource or the collection, less any verb
    query: dict[str, str]
    body: Json

    @property
    def scope(self) -> str:
        return "/".join(self.path.split("/")[:4])

    def required(self, parameter: str) -> str:
        if not self.query.get(parameter):
            raise ApiError(400, "required", f"Required field '{parameter}' not specified")
        return self.query[parameter]

    def flag(self, parameter: str, default: bool | None = None) -> bool:
        text = self.required(parameter) if default is None else self.query.get(parameter, str(default))
        if text.lower() not in ("true", "false"):
            raise invalid(parameter, text, "Must be true or false.")
        return text.lower() == "true"


@dataclass(frozen=True)
class Work:
    """What an accepted write does when its operation's turn comes."""

    target: Resource
    finish: Callable[[], None] = lambda: None
    undo: Callable[[], object] = lambda: None  # after `finish` has failed


def only(body: Json, *fields: str) -> Json:
    if unknown := sorted(body.keys() - set(fields)):
        raise bad_request(f"The lab does not model the field '{unknown[0]}'.")
    return body


def valid_name(field: str, name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?", name):  # discovery
        raise invalid(field, name, "Must be a match of regex '(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)'")
    return name


def number(field: str, value: object) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", str(value)):
        raise invalid(field, value, "Must be a whole number.")
    return int(str(value))


def valid_labels(labels: dict[str, str]) -> dict[str, str]:
    """Unconfirmed: at most 64, in lower case, with keys and values of at most 63 characters."""
    if len(labels) > 64:
        raise invalid("labels", len(labels), "At most 64 labels are allowed.")
    for key, value in labels.items():
        if not (re.fullmatch(r"[a-z][-_a-z0-9]{0,62}", key) and re.fullmatch(r"[-_a-z0-9]{0,63}", value)):
            raise invalid("labels", f"{key}={value}", "The label violates format constraints.")
    return dict(labels)


def check_fingerprint(pairs: Pairs, shown: object) -> None:
    if shown != pairs.fingerprint:
        raise ApiError(412, "conditionNotMet", "Fingerprint either invalid or resource has changed")


def page(asked: Asked, items: Iterable[Json]) -> tuple[list[Json], str | None]:
    size = number("maxResults", asked.query.get("maxResults", 500))
    if size > 500:  # discovery
        raise invalid("maxResults", size, "Must be less than or equal to 500")
    matches = _filter(asked.query.get("filter", "").strip())
    after = asked.query.get("pageToken", "")
    rest = sorted((item for item in items if item["selfLink"] > after and matches(item)), key=lambda i: i["selfLink"])
    shown = rest[: min(size or 500, asked.cloud.page_size)]
    return shown, shown[-1]["selfLink"] if len(rest) > len(shown) else None


def listing(asked: Asked, kind: str, items: Iterable[Json]) -> Json:
    shown, token = page(asked, items)
    return present(kind=f"compute#{kind}List", items=shown, nextPageToken=token)


def _filter(text: str) -> Callable[[Json], bool]:
    """Of discovery's grammar: one `eq` with a regular expression, or comparisons joined all by AND or all by OR."""
    if not text:
        return lambda item: True
    if match := re.fullmatch(r"""([\w.-]+) eq (["']?)(.*)\2""", text):
        field, pattern = match[1], re.compile(match[3])
        return lambda item: (value := _field(item, field)) is not None and bool(pattern.fullmatch(str(value)))
    join = any if " OR " in text else all
    terms = [_comparison(term) for term in text.split(" OR " if join is any else " AND ")]
    return lambda item: join(term(item) for term in terms)


def _comparison(text: str) -> Callable[[Json], bool]:
    if not (match := re.fullmatch(r'\(?([\w.-]+) ?(?:= ?"?([\w-]+)"?|:\*)\)?', text)):
        raise invalid("filter", text, "Invalid list filter expression.")
    field, wanted = match[1], match[2]
    return lambda item: (value := _field(item, field)) is not None and wanted in (None, value)


def _field(item: Any, dotted: str) -> object:
    for key in dotted.split("."):
        item = item.get(key) if isinstance(item, dict) else None
    return item
