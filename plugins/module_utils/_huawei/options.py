from typing import Any

PACKAGES = "requests"
CONNECTION: dict[str, dict[str, Any]] = {}
ENVIRONMENT: dict[str, tuple[str, ...]] = {}
CREATION: dict[str, dict[str, Any]] = {}
