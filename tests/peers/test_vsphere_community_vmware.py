"""community.vmware's `vmware_guest_disk`, unchanged, works on the same VMs as our modules."""

import json
import subprocess
from collections import defaultdict

import pytest
from docs.option_tables import paths, rows
from support.rig import GIB, actions, disks, playbook
from support.vsphere import lun

THEIRS = [
    {"scsi_controller": 0, "unit_number": 1, "size_gb": 10, "type": "thin", "datastore": "vmfs1"},
    {"scsi_controller": 1, "unit_number": 0, "size_gb": 20, "type": "eagerzeroedthick", "datastore": "vmfs2"}
    | {"sharing": True, "disk_mode": "independent_persistent"},
    {"controller_type": "sata", "controller_number": 0, "unit_number": 2, "size_gb": 5, "type": "thick"}
    | {"datastore": "vmfs1", "iolimit": {"limit": 500, "shares": {"level": "normal"}}},
    {"controller_type": "nvme", "controller_number": 0, "unit_number": 0, "size_gb": 1, "datastore": "vmfs1"},
    {"scsi_controller": 2, "unit_number": 0, "type": "rdm", "rdm_path": f"/vmfs/devices/disks/{lun(1)}"}
    | {"compatibility_mode": "physicalMode", "bus_sharing": "physicalSharing"},
]


@pytest.fixture
def their(community_vmware, vsphere, tmp_path):
    """their("vmware_guest_disk", ...) gives that module's result for the VM db1."""

    def run(module, **options):
        login = {"name": "db1", "datacenter": "dc1", "validate_certs": True}
        tasks = [
            {f"community.vmware.{module}": login | options, "register": "result"},
            {"copy": {"content": "{{ result | to_json }}", "dest": "result.json"}},
        ]
        plays = [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]
        trust = {"SSL_CERT_FILE": str(vsphere.lab.site.authority.path)}
        ran = playbook(tmp_path, plays, environment=trust, bin_directory=community_vmware)
        assert ran.returncode == 0, ran.stdout
        return json.loads((tmp_path / "result.json").read_text())

    vsphere.run("vm", name="db1", template="linux", datastore="vmfs1")
    return run


def seen_by_them(their):
    """Their view of each disk, by file. Labels number the disks by position, which any new disk shifts."""
    found = their("vmware_guest_disk_info")["guest_disk_info"].values()
    return {each["backing_filename"]: each | {"label": None} for each in found}


def test_their_disks_read_as_they_were_made_and_stating_them_changes_nothing(vsphere, their):
    assert their("vmware_guest_disk", disk=THEIRS)["changed"]
    assert not their("vmware_guest_disk", disk=THEIRS)["changed"]
    stated = [
        {"slot": "scsi0:1", "size": "10GB", "type": "thin"},
        {"slot": "scsi1:0", "size": "20GB", "type": "eagerzeroedthick", "sharing": "multi_writer"},
        {"slot": "sata0:2", "size": "5GB", "type": "thick", "iops_limit": 500},
        {"slot": "nvme0:0", "size": "1GB"},
    ]
    found = disks(vsphere.unchanged("vm_disk", name="db1", disks=stated), "db1")
    assert {each["source"] for each in found.values()} == set(seen_by_them(their))
    mapping = {"lun": lun(1), "slot": "scsi2:0", "compatibility_mode": "physical", "sharing": "reservations"}
    vsphere.unchanged("vm_rdm", name="db1", luns=[mapping])


def test_our_changes_leave_their_disks_as_they_were(vsphere, their):
    their("vmware_guest_disk", disk=THEIRS)
    before, contents = seen_by_them(their), vsphere.service.disk_contents()
    vsphere.converge("vm", name="db1", cpus=4, memory="8GB", disks=[{"name": "ours", "size": "30GB"}])
    vsphere.converge("vm_rdm", name="db1", luns=[{"lun": lun(2)}])
    after = seen_by_them(their)
    assert len(after) == len(before) + 2
    assert {source: after[source] for source in before} == before
    assert vsphere.service.disk_contents().items() >= contents.items()
    assert not their("vmware_guest_disk", disk=THEIRS)["changed"]


def test_a_disk_of_theirs_is_adopted_in_place(vsphere, their):
    their("vmware_guest_disk", disk=THEIRS[:1])
    before = seen_by_them(their)
    result = vsphere.converge("vm_disk", name="db1", disks=[{"name": "data", "slot": "scsi0:1"}])
    assert [action for action, _vm, _target in actions(result)] == ["edit"]
    assert seen_by_them(their) == before


def test_our_disk_keeps_its_name_when_they_grow_it(vsphere, their):
    made = vsphere.run("vm_disk", name="db1", disks=[{"name": "data", "size": "5GB", "slot": "scsi0:1"}])
    assert their("vmware_guest_disk", disk=THEIRS[:1])["changed"]
    grown = disks(vsphere.unchanged("vm_disk", name="db1", disks=[{"name": "data"}]), "db1")["data"]
    assert grown == disks(made, "db1")["data"] | {"size_bytes": 10 * GIB}


def test_the_migration_guide_lists_every_option_of_theirs_and_invents_none(community_vmware):
    listed = defaultdict(set)
    for heading, theirs, _ours in rows("migrating-from-community-vmware.md"):
        listed[heading.partition(":")[0]] |= theirs
    everywhere = listed.pop("Every module")
    command = [community_vmware / "ansible-doc", "--json", *(f"community.vmware.{module}" for module in listed)]
    shown = json.loads(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout)
    real = {name.rpartition(".")[2]: paths(each["doc"]["options"]) for name, each in shown.items()}
    assert everywhere <= set().union(*real.values())
    for module, names in listed.items():
        assert names - real[module] == set(), module
        leaves = {each for each in real[module] if not any(other.startswith(f"{each}.") for other in real[module])}
        covered = tuple(f"{name}." for name in names | everywhere)
        assert [each for each in leaves if not f"{each}.".startswith(covered)] == [], module
