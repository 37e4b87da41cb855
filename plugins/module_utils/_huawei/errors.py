"""Huawei Cloud's ways of saying no."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._model.errors import Failed

_ADVICE = {
    401: " Check 'access_key', 'secret_key', 'security_token' (temporary keys expire) and this machine's clock.",
    403: " Grant the permission in IAM; docs/huawei.md lists what is needed.",
}
_OTHER_PROJECT = "Common.0018"


class Rejected(Failed):
    """An error reply, or a failed job (status 0)."""

    def __init__(self, message: str, status: int = 0, code: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.code = code

    @property
    def denied(self) -> bool:
        return self.status in _ADVICE

    @property
    def not_found(self) -> bool:
        """The gateway's own 404 means an unknown path, and one with no code comes from some other server."""
        return self.status == 404 and bool(self.code) and not self.code.startswith("APIGW")


class Unanswered(Failed):
    """The service could not be reached, or kept throttling."""


def from_reply(what: str, status: int, body: object, secrets: Iterable[str | None] = ()) -> Rejected:
    """The gateway's body is flat; the services nest theirs under one key, such as `error` or `itemNotFound`."""
    found: Mapping[str, Any] = body if isinstance(body, dict) else {}
    inner = next((each for each in found.values() if isinstance(each, dict)), {})
    code = str(found.get("error_code") or inner.get("code") or "")
    text = str(found.get("error_msg") or inner.get("message") or "the reply is not the API's")
    for secret in filter(None, secrets):  # the gateway quotes a request that it could not verify
        text = text.replace(secret, "********")
    text = text[:500].rstrip(".")
    advice = " Check 'project_id' and 'region'." if code == _OTHER_PROJECT else _ADVICE.get(status, "")
    return Rejected(f"Huawei Cloud could not {what}: {text} ({f'HTTP {status} {code}'.strip()}).{advice}", status, code)


def from_job(what: str, job: Mapping[str, Any]) -> Rejected:
    """Often only a sub-job has the reason."""
    sub_jobs = (job.get("entities") or {}).get("sub_jobs") or ()
    failed = next((each for each in sub_jobs if each.get("fail_reason")), job)
    code, reason = failed.get("error_code") or "", str(failed.get("fail_reason") or "no reason given").rstrip(".")
    return Rejected(f"Huawei Cloud could not {what}: {reason} ({code or 'no code'}, job {job['job_id']}).", 0, code)
