from . import Platform

PLATFORM = Platform(
    vm={"template": "linux", "machine_type": "s6.large.2"},
    resize={"machine_type": "s6.xlarge.2"},
    sharing={"multi_writer": {}, "reservations": {}},
    wrong_login={"secret_key": "canary-wrong-secret-key"},
)
