"""What to tell a user whose server's certificate was rejected."""

from ._model.errors import Failed


def untrusted(host: str, reason: object) -> Failed:
    return Failed(
        f"The TLS certificate of {host} could not be verified: {reason}. Give its CA in 'ca_path', or set "
        "'validate_certs: false' on the task. The environment cannot switch verification off, because AWX does that "
        "by default (VMWARE_VALIDATE_CERTS)."
    )
