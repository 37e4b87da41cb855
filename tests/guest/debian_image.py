"""Builds a small Debian system for QEMU, once, and keeps it under build/."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

CACHE = Path(__file__).parents[2] / "build" / "guest"
TOOLS = {
    "qemu-system-x86_64": "qemu-system-x86",
    "mmdebstrap": "mmdebstrap",
    "genext2fs": "genext2fs",
    "resize2fs": "e2fsprogs",
    "ssh-keygen": "openssh-client",
}
SEARCH_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
PACKAGES = "linux-image-amd64,systemd-sysv,udev,openssh-server,python3,multipath-tools,fdisk,iproute2"
CUSTOMIZE = r"""
set -e
root=$1
printf '[Match]\nType=ether\n[Network]\nAddress=10.0.2.15/24\n' > $root/etc/systemd/network/qemu.network
printf 'defaults {\n  user_friendly_names yes\n  find_multipaths yes\n}\n' > $root/etc/multipath.conf
echo '/dev/root / ext4 defaults 0 0' > $root/etc/fstab
chroot $root systemctl enable systemd-networkd
chroot $root groupadd asmadmin
chroot $root useradd --system grid
mkdir -m 700 -p $root/root/.ssh
"""
# The initial RAM disk mounts the root and no more, which keeps an emulated boot short.
INITRAMFS = r"""
mkdir -p $1/etc/initramfs-tools/conf.d
printf 'MODULES=list\nCOMPRESS=gzip\n' > $1/etc/initramfs-tools/conf.d/small
printf 'virtio_pci\nvirtio_blk\next4\n' > $1/etc/initramfs-tools/modules
"""


def missing_packages():
    return [package for tool, package in TOOLS.items() if not shutil.which(tool, path=SEARCH_PATH)]


def cached_image():
    """A directory with `root.img`, `vmlinuz`, `initrd` and the SSH `key`. A change of recipe builds it anew."""
    image = CACHE / hashlib.sha256((PACKAGES + CUSTOMIZE + INITRAMFS).encode()).hexdigest()[:12]
    if not image.exists():
        unfinished = image.with_suffix(".partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        build(unfinished)
        unfinished.rename(image)
    return image


def build(directory):
    def run(*command):
        subprocess.run(command, cwd=directory, check=True, env={**os.environ, "PATH": SEARCH_PATH})

    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", "key")
    run(
        "mmdebstrap",
        "--variant=apt",
        "--architectures=amd64",
        "--format=ext2",
        f"--include={PACKAGES}",
        f"--setup-hook={INITRAMFS}",
        f"--customize-hook={CUSTOMIZE}",
        "--customize-hook=upload key.pub /root/.ssh/authorized_keys",
        "--customize-hook=download /vmlinuz vmlinuz",
        "--customize-hook=download /initrd.img initrd",
        "bookworm",
        "root.img",
    )
    run("resize2fs", "-f", "root.img", "1500M")
