"""From a task's options to keys and addresses."""

import re
from collections.abc import Mapping
from typing import Any

from .._model.errors import Refused
from .options import ENVIRONMENT, SERVICES
from .signing import Keys

_LABELS = re.compile(r"[a-z0-9]+([.-][a-z0-9]+)*")
_ENDPOINT = re.compile(r"(?:https://)?([a-z0-9.-]+|\[[0-9a-f:]+\])(?::443|(:\d{1,5}))?(?:/v3)?/*")


def keys(options: Mapping[str, Any]) -> Keys:
    token = _key(options, "security_token") if options["security_token"] else None
    return Keys(_key(options, "access_key"), _key(options, "secret_key"), token)


def _key(options: Mapping[str, Any], option: str) -> str:
    key = _required(options, option).lstrip("\ufeff").strip()
    if not re.fullmatch(r"[!-~]+", key):
        raise Refused(f"'{option}' has a space or another character that no Huawei Cloud key has. Copy it again.")
    return key


def _required(options: Mapping[str, Any], option: str) -> str:
    if not options[option]:
        raise Refused(f"Huawei Cloud needs '{option}', or the variable {ENVIRONMENT[option][0]}.")
    return str(options[option])


def region(options: Mapping[str, Any]) -> str:
    return _labels(_required(options, "region"), "region", "ap-southeast-1")


def _labels(text: str, option: str, example: str) -> str:
    """It becomes part of a host name, and so decides where signed requests go."""
    if not _LABELS.fullmatch(text.lower()):
        raise Refused(f"'{option}' must look like {example}, not '{text}'.")
    return text.lower()


def endpoints(options: Mapping[str, Any]) -> dict[str, str]:
    domain = f"{region(options)}.{_labels(options['cloud'] or 'myhuaweicloud.com', 'cloud', 'myhuaweicloud.eu')}"
    return {
        service: _endpoint(service, options[f"{service}_endpoint"] or f"{service}.{domain}") for service in SERVICES
    }


def _endpoint(service: str, text: str) -> str:
    match = _ENDPOINT.fullmatch(text.lower())
    if not match:
        raise Refused(
            f"'{service}_endpoint' must be an HTTPS address with no path or login, such as https://host:port."
        )
    return f"https://{match[1]}{match[2] or ''}"
