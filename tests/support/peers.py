"""community.vmware, and govmomi's vCenter simulator."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from .environments import environment
from .rig import ROOT

GOPATH = Path("/usr/share/gocode")
DEBIAN_PACKAGES = ["golang-go", "golang-github-vmware-govmomi-dev"]


def community_vmware():
    """The `bin` directory of PyPI's `ansible` package, on the same ansible-core as ours."""
    return environment("community-vmware", "ansible", f"ansible-core=={version('ansible-core')}", "pyvmomi", "requests")


def vcsim_binary():
    binary = ROOT / "build" / "vcsim"
    if binary.exists():
        return binary
    if not (shutil.which("go") and (GOPATH / "src/github.com/vmware/govmomi").exists()):
        sudo = [] if os.geteuid() == 0 else ["sudo"]
        subprocess.run([*sudo, "apt-get", "update", "-qq"], check=True)
        subprocess.run([*sudo, "apt-get", "install", "-qqy", "--no-install-recommends", *DEBIAN_PACKAGES], check=True)
    variables = {**os.environ, "GO111MODULE": "off", "GOPATH": str(GOPATH)}
    subprocess.run(["go", "build", "-o", binary, ROOT / "tests/peers/vcsim/main.go"], env=variables, check=True)
    return binary


@contextmanager
def vcsim_server(*flags):
    """The connection options of a fresh vcsim. It stops when its standard input closes."""
    with subprocess.Popen([vcsim_binary(), *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        port = int(server.stdout.readline())
        yield {"hostname": "127.0.0.1", "port": port, "username": "user", "password": "pass", "validate_certs": False}
