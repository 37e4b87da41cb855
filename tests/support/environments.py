"""Separate Python environments, for other people's clients."""

import fcntl
import subprocess
import sys

from .rig import BIN, ROOT


def environment(name, *requirements, python=sys.executable):
    """The `bin` directory of an environment under build/ with just these packages. It is kept for the next run."""
    directory = ROOT / "build" / "environments" / name
    directory.parent.mkdir(parents=True, exist_ok=True)
    stamp, wanted = directory / "requirements", "\n".join((str(python), *requirements))
    with open(directory.parent / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            subprocess.run([BIN / "uv", "venv", "--quiet", "--clear", "--python", python, directory], check=True)
            install = [BIN / "uv", "pip", "install", "--quiet", "--python", directory / "bin" / "python"]
            subprocess.run([*install, *requirements], check=True)
            stamp.write_text(wanted)
    return directory / "bin"
