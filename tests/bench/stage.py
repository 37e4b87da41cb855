"""What every measurement needs: a server in its own process, the two installations, and a timed playbook run."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from statistics import median

import yaml
from support.environments import environment
from support.peers import vcsim_server
from support.rig import BIN, ROOT

RUNS = int(os.environ.get("BENCH_RUNS", 3))
PYTHON = os.environ.get("BENCH_PYTHON", sys.executable)
OURS, PEER = "spindle.virt", "community.vmware"
LATENCY_MS, TASK_MS, INVENTORY = 5, 500, 500
_HOLD = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


@dataclass
class Server:
    variables: dict
    pid: int | None = None

    def environment(self):
        return self.variables

    def cpu_seconds(self):
        if self.pid is None:
            return 0
        ticks = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def lab(provider="vsphere", estate=None, extra_vms=INVENTORY, task_ms=TASK_MS):
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as file:
        yaml.safe_dump({provider: estate or {}}, file)
        file.flush()
        flags = {
            "provider": provider,
            "estate": file.name,
            "extra-vms": extra_vms,
            "latency-ms": LATENCY_MS,
            "task-ms": task_ms,
        }
        command = [BIN / "spindle-lab", "run", *(f"--{name}={value}" for name, value in flags.items())]
        with subprocess.Popen(
            [*command, "--", sys.executable, "-c", _HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as held:
            variables = json.loads(held.stdout.readline())
            yield Server({name: value for name, value in variables.items() if os.environ.get(name) != value}, held.pid)


@contextmanager
def vcsim():
    with vcsim_server("-vms", str(INVENTORY // 2), "-latency-ms", str(LATENCY_MS)) as login:
        names = {"HOST": "hostname", "PORT": "port", "USER": "username", "PASSWORD": "password"}
        yield Server({f"VMWARE_{name}": str(login[option]) for name, option in names.items()})


@cache
def installation(side):
    """The newest community.vmware that this Python admits, and ours on the same ansible-core."""
    if side == PEER:
        return environment("bench-peer", "ansible", "pyvmomi", "requests", python=PYTHON)
    core = _ask(PEER, "from importlib.metadata import version; print('ansible-core==' + version('ansible-core'))")
    return environment("bench-ours", core, "-r", str(ROOT / "requirements.txt"), python=PYTHON)


def _ask(side, code):
    return subprocess.check_output([installation(side) / "python", "-c", code], text=True).strip()


def versions():
    manifest = next(
        installation(PEER).parent.glob("lib/*/site-packages/ansible_collections/community/vmware/MANIFEST.json")
    )
    code = "import platform, importlib.metadata as m; print(platform.python_version(), m.version('ansible-core'))"
    python, core = _ask(OURS, code).split()
    peer = json.loads(manifest.read_text())["collection_info"]["version"]
    return f"{PEER} {peer}, ansible-core {core}, Python {python}, {os.cpu_count()} cores, median of {RUNS}"


@dataclass(frozen=True)
class Timing:
    seconds: float
    server_cpu_seconds: float
    peak_mb: float
    changed: bool


def middle(timings):
    """The median of each figure."""
    fields = ("seconds", "server_cpu_seconds", "peak_mb")
    return Timing(*(median(getattr(each, name) for each in timings) for name in fields), timings[0].changed)


def timed(side, server, tasks, hosts=(), forks=16):
    """One whole ansible-playbook run. With `hosts`, they are the inventory and each runs the tasks locally."""
    binaries = installation(side)
    play = {"hosts": "all" if hosts else "localhost", "gather_facts": False, "connection": "local", "tasks": tasks}
    play["vars"] = {"ansible_python_interpreter": str(binaries / "python")}
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    variables |= {"ANSIBLE_PIPELINING": "1", "ANSIBLE_NOCOLOR": "1", **server.variables}
    variables["ANSIBLE_COLLECTIONS_PATH"] = str(ROOT / ".dev") if side == OURS else str(binaries)
    if ca_path := server.variables.get("VMWARE_CA_PATH"):
        variables["SSL_CERT_FILE"] = ca_path  # how community.vmware comes to trust the lab
    with tempfile.TemporaryDirectory() as directory, open(Path(directory, "log"), "w+") as log:
        Path(directory, "play.yml").write_text(yaml.safe_dump([play]))
        command = [
            binaries / "ansible-playbook",
            "play.yml",
            "-f",
            str(forks),
            "-i",
            ",".join(hosts or ["localhost"]) + ",",
        ]
        cpu, start = server.cpu_seconds(), time.perf_counter()
        process = subprocess.Popen(
            command, cwd=directory, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        _pid, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        log.seek(0)
        output = log.read()
    assert status == 0, output[-3000:]
    return Timing(seconds, server.cpu_seconds() - cpu, usage.ru_maxrss / 1024, "\nchanged: " in output)


def first_and_again(start_server, plays, read_state=lambda server: None):
    """For each side's play: median timings of a first run on a fresh server and of a second one, and the end state.

    The sides take turns, so that a slow spell of the machine meets both.
    """
    firsts, agains, states = defaultdict(list), defaultdict(list), {}
    for _run, (side, play) in product(range(RUNS), plays.items()):
        with start_server() as server:
            firsts[side].append(timed(side, server, **play))
            agains[side].append(timed(side, server, **play))
            states[side] = read_state(server)
    return {side: (middle(firsts[side]), middle(agains[side]), states[side]) for side in plays}
