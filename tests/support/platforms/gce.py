from . import Platform

PLATFORM = Platform(
    vm={"template": "linux", "machine_type": "n4-standard-2"},
    resize={"machine_type": "n4-standard-4"},
    sharing={"multi_writer": {}, "reservations": {}},
    reorders=False,
    wrong_login={"auth_kind": "accesstoken", "access_token": "canary-wrong-access-token"},
)
