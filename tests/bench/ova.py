"""An OVA of four 1 GB disks with a manifest: ours, community.vmware's, and the bare uploads by curl."""

import hashlib
import os
import re
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import median

from ovf.packages import VMDK_HEADER, fixture, manifest
from pyVmomi import vim
from support.vsphere import connected

from .against_peer import compared
from .stage import OURS, PEER, RUNS, lab

DISKS, MIB = 4, 1 << 20


def _descriptor():
    """The one-disk fixture, without its wrapping collection and with its disk repeated."""
    text = re.sub(
        r"<VirtualSystemCollection.*?</Info>|</VirtualSystemCollection>", "", fixture("wrapped").decode(), flags=re.S
    )

    def repeated(match):
        copies = (
            match[0]
            .replace('"f"', f'"f{n}"')
            .replace('"d"', f'"d{n}"')
            .replace("disk/d<", f"disk/d{n}<")
            .replace("disk.vmdk", f"disk{n}.vmdk")
            .replace("Parent>0<", f"Parent>{n}<")
            .replace("ID>4<", f"ID>4{n}<")
            for n in range(DISKS)
        )
        return "".join(copies)

    return re.sub(r"<File .*?/>|<Disk .*?/>|<Item><rasd:AddressOnParent>.*?</Item>", repeated, text).encode()


def _write(directory):
    """All four disks have the same random bytes."""
    disk, descriptor = directory / "disk.vmdk", _descriptor()
    with open(disk, "wb") as file:
        file.write(VMDK_HEADER.ljust(MIB, b"\0"))
        file.writelines(os.urandom(MIB) for _mib in range(1023))
    with open(disk, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    (directory / "a.ovf").write_bytes(descriptor)
    lines = "".join(f"SHA256(disk{n}.vmdk)= {digest}\n" for n in range(DISKS))
    (directory / "a.mf").write_bytes(manifest({"a.ovf": descriptor}) + lines.encode())
    with tarfile.open(directory / "a.ova", "w", format=tarfile.USTAR_FORMAT) as tar:
        for name in ("a.ovf", "a.mf"):
            tar.add(directory / name, name)
        for n in range(DISKS):
            tar.add(disk, f"disk{n}.vmdk")


def _curl_seconds(directory):
    with lab() as server, connected(server) as vc:
        pool, mapping = (
            vc.cluster().resourcePool,
            vim.OvfManager.NetworkMapping(name="nat", network=vc.find(vim.Network, "VM Network")),
        )
        wishes = vim.OvfManager.CreateImportSpecParams(entityName="a", networkMapping=[mapping])
        spec = vc.content.ovfManager.CreateImportSpec(_descriptor().decode(), pool, vc.datastore("vmfs1"), wishes)
        lease = pool.ImportVApp(spec.importSpec, vc.folder())
        while lease.state == "initializing":
            time.sleep(0.05)
        urls, start = [each.url for each in lease.info.deviceUrl], time.perf_counter()
        headers = ["-H", "Content-Type: application/x-vnd.vmware-streamVmdk", "-H", "Expect:"]
        for url in urls:
            subprocess.run(
                ["curl", "-sSfk", "--noproxy", "*", "-X", "POST", *headers, "-T", directory / "disk.vmdk", url],
                check=True,
            )
        assert len(urls) == DISKS
        return time.perf_counter() - start


def _disk_sizes(server):
    with connected(server) as vc:
        sizes = {slot: each.capacityInKB for slot, each in vc.disks("a").items()}
    assert len(sizes) == DISKS
    return sizes


def four_gigabytes():
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        _write(directory)
        common = {"name": "a", "datacenter": "dc1", "cluster": "cluster1", "datastore": "vmfs1", "power_on": False}
        common["networks"] = {"nat": "VM Network"}
        # The peer does not pin the host's own certificate, and redeploys unless told not to.
        theirs = {"ova": str(directory / "a.ova"), "validate_certs": False, "allow_duplicates": False}
        tasks = {
            OURS: {"spindle.virt.ovf_deploy": {**common, "src": str(directory / "a.ova")}},
            PEER: {"community.vmware.vmware_deploy_ovf": {**common, **theirs}},
        }
        plays = {side: {"tasks": [task]} for side, task in tasks.items()}
        row = compared("An OVA of 4 GB", lab, plays, _disk_sizes)
        yield row | {"curl, uploads alone (s)": median(_curl_seconds(directory) for _run in range(RUNS))}
