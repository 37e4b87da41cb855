from . import Platform

PLATFORM = Platform(
    vm={"template": "linux", "networks": [{"name": "net1"}]},
    resize={"cpus": 4},
    sharing={"multi_writer": {}, "reservations": {}},
    slots=True,
    wrong_login={"vcd_password": "canary-wrong-password"},
)
