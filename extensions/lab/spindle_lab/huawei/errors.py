"""The three shapes of an error body, and the checks on a request body that every service makes."""

from collections.abc import Mapping
from typing import Any

from ..wire import Response


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code, self.message = status, code, message

    def response(self) -> Response:
        if self.code.startswith("APIGW."):  # SDK exception_handler.py
            return reply({"error_code": self.code, "error_msg": self.message}, self.status)
        if self.code == "itemNotFound":  # EVS API reference, "Adding the Metadata for an EVS Disk"
            return reply({self.code: {"code": self.status, "message": self.message}}, self.status)
        return reply({"error": {"code": self.code, "message": self.message}}, self.status)


def reply(body: Mapping[str, Any] | None, status: int = 200) -> Response:
    return Response(204) if body is None else Response.json(status, body)


def illegal(reason: str) -> ApiError:
    return ApiError(400, "Ecs.0005", f"request body is illegal: {reason}")


def fields(body: object, required: Mapping[str, type], optional: Mapping[str, type] | None = None) -> dict[str, Any]:
    """A field that the lab does not simulate is an error, so that it cannot seem to work."""
    if not isinstance(body, dict):
        raise illegal("an object is expected")
    known = {**required, **(optional or {})}
    for name in required.keys() - body.keys():
        raise illegal(f"{name} is missing")
    for name, value in body.items():
        if type(value) is not known.get(name):
            raise illegal(f"{name} is unknown or of the wrong type")
    return body
