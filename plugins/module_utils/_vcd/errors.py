"""Cloud Director's errors, whether they come as a reply or inside a task."""

import re
from contextlib import suppress
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from lxml import etree

from .._model.errors import Failed
from .markup import Element, child, parse, qualified

ErrorT = TypeVar("ErrorT", bound="ApiError")


class ApiError(Failed):
    def __init__(self, message: str, status: int = 500, code: str = "") -> None:
        super().__init__(message)
        self.status, self.code = status, code

    @property
    def busy(self) -> bool:
        """The work was turned away untouched, and may be accepted later."""
        by_text = re.search(r"is (currently )?busy|maximum number of simultaneous operations", str(self))
        return self.status == 429 or self.code in ("BUSY_ENTITY", "OPERATION_LIMITS_EXCEEDED") or bool(by_text)


class TaskError(ApiError):
    """The request was accepted, but its task failed or did not end in time."""


def task_error(task: Element) -> TaskError:
    error = child(task, "Error")
    return TaskError(f"Its task was {task.get('status')}.") if error is None else _stated(error, TaskError)


def _stated(error: Element, kind: type[ErrorT]) -> ErrorT:
    status, code = error.get("majorErrorCode", ""), error.get("minorErrorCode", "")
    message = f"Cloud Director says: {error.get('message', '').rstrip('. ')} ({status} {code})."
    if status == "403":
        message += " Either this login lacks a right, or the object has just been deleted."
    return kind(message, int(status) if status.isdecimal() else 500, code)


def reply_error(response: requests.Response) -> ApiError:
    with suppress(etree.XMLSyntaxError):
        if (document := parse(response.content)).tag == qualified("Error"):
            return _stated(document, ApiError)
    return ApiError(
        f"{urlsplit(response.url).hostname} answered with HTTP {response.status_code} {response.reason}, and not with "
        "a document of Cloud Director's. Check 'vcd_url' and the service; it is safe to run the task again.",
        response.status_code,
    )
