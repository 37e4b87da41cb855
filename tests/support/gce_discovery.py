"""Checks requests and replies against a Google API discovery document."""

import re

_PYTHON_TYPES = {"string": str, "boolean": bool, "integer": int, "number": (int, float), "array": list, "object": dict}


class Discovery:
    def __init__(self, document):
        self._document = document
        self._methods = [
            (re.compile(f"/{document['servicePath']}" + re.sub(r"\{\+?(\w+)\}", r"(?P<\1>[^/]+)", each["path"])), each)
            for resource in document["resources"].values()
            for each in resource["methods"].values()
        ]

    def method(self, verb, path):
        """The method, and the parameters in its path."""
        for pattern, method in self._methods:
            if method["httpMethod"] == verb and (match := pattern.fullmatch(path)):
                return method, match.groupdict()
        raise AssertionError(f"no method for {verb} {path}")

    def faults(self, verb, path, query, body, reply):
        method, in_path = self.method(verb, path)
        yield from self._parameter_faults(method, {**query, **in_path})
        for part, value in (("request", body), ("response", reply)):
            if value is not None and part not in method:
                yield f"{method['id']} has no {part}"
            elif value is not None:
                yield from self._value_faults(f"{method['id']} {part}", method[part], value)

    def _parameter_faults(self, method, given):
        known = {**self._document["parameters"], **method["parameters"]}
        for name in known.keys() - given.keys():
            if known[name].get("required"):
                yield f"{method['id']} needs {name}"
        for name, text in given.items():
            if name not in known:
                yield f"{method['id']} has no parameter {name}"
            elif not re.fullmatch(
                known[name].get("pattern", "true|false" if known[name]["type"] == "boolean" else ".*"), text
            ):
                yield f"{method['id']}: {name} cannot be {text}"

    def _value_faults(self, where, schema, value):
        schema = self._document["schemas"][schema["$ref"]] if "$ref" in schema else schema
        pattern = r"-?\d+" if schema.get("format") in ("int64", "uint64") else schema.get("pattern")
        if not isinstance(value, _PYTHON_TYPES[schema["type"]]):
            yield f"{where} is not of type {schema['type']}"
        elif isinstance(value, list):
            for each in value:
                yield from self._value_faults(f"{where}[]", {"pattern": pattern, **schema["items"]}, each)
        elif isinstance(value, dict):
            for name, each in value.items():
                inner = schema.get("properties", {}).get(name) or schema.get("additionalProperties")
                yield from self._value_faults(f"{where}.{name}", inner, each) if inner else [f"{where} has no {name}"]
        elif value not in schema.get("enum", [value]) or (pattern and not re.fullmatch(pattern, value)):
            yield f"{where} cannot be {value}"
