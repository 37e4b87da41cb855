"""Guest properties, which live in a VM's OVF product sections."""

from collections.abc import Iterator, Mapping

from .api import Api, Write
from .markup import Element, children, drop, node, qualified


def attribute(element: Element, name: str) -> str:
    return str(element.get(qualified(f"ovf:{name}"), ""))


def declared(sections: Element) -> Iterator[tuple[str, Element]]:
    """Each property, with its full key: class.key.instance."""
    for section in children(sections, "ovf:ProductSection"):
        for each in children(section, "ovf:Property"):
            parts = attribute(section, "class"), attribute(each, "key"), attribute(section, "instance")
            yield ".".join(filter(None, parts)), each


def value_of(declaration: Element) -> str:
    """A Value child holds the current value, and the attribute the default."""
    current = [each for each in children(declaration, "ovf:Value") if not attribute(each, "configuration")]
    return attribute(current[0] if current else declaration, "value")


def values(sections: Element) -> dict[str, str]:
    return {key: value_of(each) for key, each in declared(sections)}


def set_values(api: Api, href: str, name: str, wanted: Mapping[str, str]) -> set[str]:
    """The request replaces all sections, so it is the fetched list with these values changed. Returns the passwords."""
    passwords: set[str] = set()

    def build() -> Write:
        sections = api.session.get(f"{href}/productSections/")
        known = dict(declared(sections))
        for key, value in wanted.items():
            declaration = known[key] if key in known else _declare(sections, key)
            if attribute(declaration, "password") == "true":
                passwords.add(key)
            drop(declaration, "ovf:Value")
            declaration.append(node("ovf:Value", **{"ovf:value": value}))
            if attribute(declaration, "userConfigurable") != "true":  # OVF gives such a property only its default
                declaration.set(qualified("ovf:value"), value)
        return Write("PUT", f"{href}/productSections/", sections, "productSections")

    api.write(f"set the properties of {name}", build)
    return passwords


def _declare(sections: Element, key: str) -> Element:
    plain = [each for each in children(sections, "ovf:ProductSection") if not attribute(each, "class")]
    section = next((each for each in plain if not attribute(each, "instance")), None)
    if section is None:
        sections.append(section := node("ovf:ProductSection", node("ovf:Info", "Guest properties")))
    declaration = node("ovf:Property", **{"ovf:key": key, "ovf:type": "string", "ovf:userConfigurable": True})
    section.append(declaration)
    return declaration
