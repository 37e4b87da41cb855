"""Compute Engine says no in two ways: at once, or inside an operation that it answered with HTTP 200."""

from typing import Any

from ..wire import Response

Json = dict[str, Any]


def reply(body: Json, status: int = 200) -> Response:
    return Response.json(status, body, {"Content-Type": "application/json; charset=UTF-8"})


class ApiError(Exception):
    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status, self.reason = status, reason

    def response(self) -> Response:
        errors = [{"domain": "global", "reason": self.reason, "message": str(self)}]
        return reply({"error": {"code": self.status, "message": str(self), "errors": errors}}, self.status)


class OperationError(Exception):
    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.code, self.status = code, status


def invalid(field: str, value: object, why: str) -> ApiError:
    return ApiError(400, "invalid", f"Invalid value for field '{field}': '{value}'. {why}")


def bad_request(message: str) -> ApiError:
    return ApiError(400, "badRequest", message)


def not_found(path: str) -> ApiError:
    return ApiError(404, "notFound", f"The resource '{path}' was not found")


def already_exists(path: str) -> ApiError:
    return ApiError(409, "alreadyExists", f"The resource '{path}' already exists")


def not_ready(path: str) -> ApiError:
    return ApiError(400, "resourceNotReady", f"The resource '{path}' is not ready")


def gone(path: str) -> OperationError:
    return OperationError("RESOURCE_NOT_FOUND", str(not_found(path)), 404)


def too_many_disks(instance: str) -> OperationError:
    return OperationError("LIMIT_EXCEEDED", f"Exceeded limit 'maximum_persistent_disks' on '{instance}'.")


def in_use_text(kind: str, path: str, user: str) -> str:
    return f"The {kind} resource '{path}' is already being used by '{user}'"
