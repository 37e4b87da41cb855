"""Instances and disks in bulk. The number of requests follows the task, not the size of the project."""

from collections.abc import Iterable, Iterator, Mapping

from .._concurrency import each_at_once
from .client import Client, Json
from .names import leaf, path_of, scope_of

TERMS_AT_ONCE = 40  # keeps a filter within the length of a URL

Lists = list[tuple[str, str]]  # a collection, and a filter on it


def _chunks(terms: Iterable[str]) -> Iterator[list[str]]:
    ordered = sorted(set(terms))
    for start in range(0, len(ordered), TERMS_AT_ONCE):
        yield ordered[start : start + TERMS_AT_ONCE]


def _named(collection: str, patterns: Iterable[str]) -> Lists:
    """`eq` takes a regular expression, which must match the whole name."""
    return [(collection, f'name eq "({"|".join(chunk)})"') for chunk in _chunks(patterns)]


def by_scope(paths: Iterable[str]) -> dict[str, set[str]]:
    names: dict[str, set[str]] = {}
    for path in paths:
        names.setdefault(scope_of(path), set()).add(leaf(path))
    return names


def _items(page: Json) -> list[Json]:
    items = page.get("items", [])
    if isinstance(items, dict):  # an aggregated list, by zone
        return [item for zone in items.values() for item in zone.get("instances", ())]
    return list(items)


class Inventory:
    """Every answer is keyed by path."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._everywhere = f"projects/{client.project}/aggregated/instances"

    def instances(self, paths: Iterable[str], names_in_any_zone: Iterable[str] = ()) -> dict[str, Json]:
        # Without returnPartialSuccess: a zone that does not answer must not look like one without the VM.
        lists = [each for scope, names in by_scope(paths).items() for each in _named(f"{scope}/instances", names)]
        return self._fetch([*lists, *_named(self._everywhere, names_in_any_zone)], "v1")

    def all_instances(self) -> dict[str, Json]:
        return self._fetch([(self._everywhere, "")], "v1")

    def disks(self, patterns: Mapping[str, Iterable[str]], labels: Mapping[str, Iterable[str]]) -> dict[str, Json]:
        """By scope: those with a matching name, and those with one of the label keys. Only beta shows multiWriter."""
        lists = [each for scope, names in patterns.items() for each in _named(f"{scope}/disks", names)]
        for scope, keys in labels.items():
            lists += [(f"{scope}/disks", " OR ".join(f"(labels.{key}:*)" for key in chunk)) for chunk in _chunks(keys)]
        return self._fetch(lists, "beta")

    def _fetch(self, lists: Lists, version: str) -> dict[str, Json]:
        answers = each_at_once(lambda each: list(self._client.pages(each[0], each[1] or None, version)), lists)
        return {path_of(item["selfLink"]): item for pages in answers for page in pages for item in _items(page)}
