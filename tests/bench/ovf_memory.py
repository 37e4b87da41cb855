"""Peak memory of a whole ansible-playbook run that deploys a package of 100 MB, and one of 10 GB.

By itself: PYTHONPATH=tests .venv/bin/python -m bench.ovf_memory
"""

import hashlib
import tarfile
import tempfile
from pathlib import Path

from ovf.packages import VMDK_HEADER, fixture, manifest

from .stage import OURS, lab, timed

MIB = 1 << 20
LIMIT_MB, SPREAD_MB = 150, 5


def sparse_ova(path, disk_mib):
    """With a manifest, so that the run hashes every byte. The disk is zeros after its header, and takes no space."""
    digest, zeros = hashlib.sha256(VMDK_HEADER.ljust(MIB, b"\0")), bytes(MIB)
    for _mib in range(disk_mib - 1):
        digest.update(zeros)
    descriptor = fixture("wrapped").replace(b"1073741824", b"%d" % (20 << 30))
    listing = manifest({"a.ovf": descriptor}) + f"SHA256(disk.vmdk)= {digest.hexdigest()}\n".encode()
    members = [("a.ovf", descriptor, len(descriptor)), ("a.mf", listing, len(listing))]
    with open(path, "wb") as file:
        for name, start, size in [*members, ("disk.vmdk", VMDK_HEADER, disk_mib * MIB)]:
            header = tarfile.TarInfo(name)
            header.size = size
            file.write(header.tobuf())
            end = file.tell() + size + -size % tarfile.BLOCKSIZE
            file.write(start)
            file.seek(end)
        file.write(bytes(2 * tarfile.BLOCKSIZE))


def packages():
    peaks = []
    for disk_mib in (1, 100, 10 * 1024):
        with tempfile.TemporaryDirectory() as directory, lab(extra_vms=0, task_ms=0) as server:
            src = Path(directory, "a.ova")
            sparse_ova(src, disk_mib)
            task = {"name": "a", "src": str(src), "datastore": "vmfs1", "networks": {"nat": "VM Network"}}
            timing = timed(OURS, server, [{"spindle.virt.ovf_deploy": task}])
        assert timing.changed
        if disk_mib == 1:  # a warm-up: the first run in a new installation compiles its libraries
            continue
        peaks.append(timing.peak_mb)
        yield {"package MB": disk_mib, "peak MB": timing.peak_mb, "seconds": timing.seconds}
    assert max(peaks) < LIMIT_MB and max(peaks) - min(peaks) < SPREAD_MB, peaks


if __name__ == "__main__":
    for row in packages():
        print(row, flush=True)
