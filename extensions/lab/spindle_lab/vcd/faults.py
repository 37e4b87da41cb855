"""Cloud Director's ways of saying no."""


class Fault(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code, self.message = status, code, message


def bad_request(message: str) -> Fault:
    return Fault(400, "BAD_REQUEST", message)


def no_access(right: str = "ORGANIZATION_VIEW") -> Fault:
    """A missing right and a missing entity look alike (go-vcloud-director, vm_affinity_rule.go)."""
    message = f"Either you need some or all of the following rights [{right}] or the target entity is invalid."
    return Fault(403, "ACCESS_TO_RESOURCE_IS_FORBIDDEN", message)
