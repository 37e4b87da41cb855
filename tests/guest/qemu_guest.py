"""A Debian guest under QEMU's software emulation, reachable only by SSH on a loopback port."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

BOOT_SECONDS = 600
PLAYBOOK = Path(__file__).with_name("name_disks.yml")


class Guest:
    def __init__(self, image, directory):
        self.image = image
        self.directory = directory
        # A copy that outlasts a reboot, so that the rules do too.
        subprocess.run(["cp", "--sparse=always", image / "root.img", directory / "root.img"], check=True)

    @contextmanager
    def running(self, devices):
        """Boot with these further QEMU arguments."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        process = subprocess.Popen([*self._machine(), *devices], cwd=self.directory, stdin=subprocess.DEVNULL)
        try:
            self._wait_for_boot(process)
            yield self
            self.shell("sync")
        finally:
            process.terminate()
            process.wait()

    def shell(self, script):
        done = self._ssh(script)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def grow_disk(self, file, size_bytes):
        """Grow it on every path, as a hypervisor does while the guest runs."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.directory / "qmp"))
            stream = connection.makefile("r")

            def ask(command, **arguments):
                connection.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
                return next(reply for reply in map(json.loads, stream) if {"return", "error"} & set(reply))["return"]

            ask("qmp_capabilities")
            for drive in ask("query-block"):
                if drive["inserted"]["file"] == file:
                    ask("block_resize", device=drive["device"], size=size_bytes)

    def run_role(self, *options, **variables):
        """The role's outcome: `changed` and `found`, or `error`."""
        outcome = self.directory / "outcome.json"
        outcome.unlink(missing_ok=True)
        host = {
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": "root",
            "ansible_ssh_args": " ".join(self._ssh_options()),
            "ansible_pipelining": True,
            "ansible_python_interpreter": "/usr/bin/python3",
            "outcome_file": str(outcome),
            **{f"guest_disks_{name}": value for name, value in variables.items()},
        }
        inventory = self.directory / "inventory.json"
        inventory.write_text(json.dumps({"all": {"hosts": {"guest": host}}}))
        done = subprocess.run(
            [Path(sys.executable).with_name("ansible-playbook"), "-i", inventory, PLAYBOOK, *options],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env={**os.environ, "ANSIBLE_NOCOLOR": "1"},
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return {**json.loads(outcome.read_text()), "changed": "changed=0" not in done.stdout, "output": done.stdout}

    def _machine(self):
        return [
            *("qemu-system-x86_64", "-accel", "tcg", "-m", "1024", "-nodefaults", "-display", "none"),
            *("-kernel", self.image / "vmlinuz", "-initrd", self.image / "initrd", "-serial", "file:console.log"),
            *("-qmp", "unix:qmp,server=on,wait=off"),
            *("-append", "root=/dev/disk/by-id/virtio-system rw console=ttyS0 quiet mitigations=off"),
            *("-drive", "if=none,id=system,file=root.img,format=raw,cache=unsafe"),
            *("-device", "virtio-blk-pci,drive=system,serial=system", "-device", "virtio-rng-pci"),
            *("-nic", f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22"),
        ]

    def _ssh_options(self):
        return [
            *("-F", "/dev/null", "-i", str(self.image / "key"), "-oIdentitiesOnly=yes", "-oIdentityAgent=none"),
            *("-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "-oLogLevel=ERROR", "-oBatchMode=yes"),
            *("-oConnectTimeout=20", "-oControlMaster=auto", "-oControlPersist=60"),
            f"-oControlPath={self.directory}/%p",
        ]

    def _ssh(self, script):
        command = ["ssh", *self._ssh_options(), "-p", str(self.port), "root@127.0.0.1", "sh -e"]
        return subprocess.run(command, input=script, capture_output=True, text=True, timeout=BOOT_SECONDS)

    def _wait_for_boot(self, process):
        deadline = time.monotonic() + BOOT_SECONDS
        while self._ssh("udevadm settle").returncode:
            assert process.poll() is None, "QEMU stopped"
            assert time.monotonic() < deadline, (self.directory / "console.log").read_text()
            time.sleep(1)
