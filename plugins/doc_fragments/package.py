class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  src:
    description:
      - The path or HTTP(S) URL of an C(.ova), or of an C(.ovf) with its files beside it.
      - A path is on the machine that runs the task. Nothing is unpacked or copied there.
    type: str
    aliases: [ovf, ova, url]
  url_username:
    description: The user for basic authentication at the server of O(src). It does not follow a redirect to another host.
    type: str
  url_password:
    description: That user's password.
    type: str
  url_validate_certs:
    description:
      - Verify the certificate of the server of O(src), against the public authorities and O(ca_path).
      - Defaults to O(validate_certs).
    type: bool
  stall_timeout:
    description: The seconds for which a transfer may make no progress. One that progresses has no time limit.
    type: int
    default: 600
"""
