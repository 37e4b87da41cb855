from . import Platform

PLATFORM = Platform(
    vm={"template": "linux", "cluster": "cluster1", "datastore": "vmfs2"},
    resize={"cpus": 4, "cores_per_socket": 4},
    sharing={"multi_writer": {}, "reservations": {}},
    slots=True,
    dies_by_habit=True,
    wrong_login={"password": "canary-wrong-password"},
)
