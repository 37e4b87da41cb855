"""The role `lab`: a lab that outlives the task that starts it. Reads a JSON request and prints a JSON answer.

The lab holds a lock in its directory for as long as it runs, and ends when its note there is removed.
No process is ever signalled, so a stale directory can harm nothing.
"""

import fcntl
import json
import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from . import estate
from .lab import MissingLibrary, running
from .variables import isolating
from .wire import Wire

NOTE, LOCK, LOG = "lab.json", "lab.lock", "requests.jsonl"
POLL_SECONDS = 0.1
WAIT_SECONDS = 30

Json = dict[str, Any]


def _take(lock: TextIO) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _await_note_or_lock(directory: Path, lock: TextIO) -> Json | None:
    """The note of the running lab; or None, with the lock taken, if there is none."""
    deadline = time.monotonic() + WAIT_SECONDS
    while not _take(lock):
        with suppress(FileNotFoundError, json.JSONDecodeError):
            return dict(json.loads((directory / NOTE).read_text()))
        if time.monotonic() > deadline:
            raise TimeoutError(f"the lab in {directory} neither starts nor ends")
        time.sleep(POLL_SECONDS)
    return None


def _answer(changed: bool, environment: Mapping[str, str]) -> None:
    print(json.dumps({"changed": changed, "environment": isolating(environment)}), flush=True)


def _start(request: Json, directory: Path) -> None:
    sections = estate.load(Path(request["estate"]).expanduser()) if request["estate"] else {}
    stated = request["providers"]
    providers = sorted({each.strip() for each in (stated.split(",") if isinstance(stated, str) else stated)})
    holding = json.dumps([providers, sections], default=str)
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (directory / LOCK).open("a") as lock:
        note = _await_note_or_lock(directory, lock)
        if note is None:
            (directory / NOTE).unlink(missing_ok=True)
            _serve(directory, providers, sections, holding, 60 * float(request["lifetime_minutes"]))
        elif note["holding"] == holding:
            _answer(False, note["environment"])
        else:
            raise estate.EstateError(f"the lab in {directory} has other providers or another estate. Stop it first")


def _serve(directory: Path, providers: list[str], sections: Json, holding: str, lifetime_seconds: float) -> None:
    ready = _fork()
    with (directory / LOG).open("w") as log, running(providers, sections, wire=Wire(log_file=log)) as lab:
        (directory / NOTE).write_text(json.dumps({"holding": holding, "environment": lab.environment()}))
        _answer(True, lab.environment())
        _let_go(ready)
        deadline = time.monotonic() + lifetime_seconds
        while (directory / NOTE).exists() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        (directory / NOTE).unlink(missing_ok=True)


def _fork() -> int:
    """Go on in a child, before there are threads. The parent ends once the child writes to this pipe, or ends."""
    waiting, ready = os.pipe()
    if os.fork():
        os.close(ready)
        os._exit(0 if os.read(waiting, 1) else 1)
    os.setsid()
    return ready


def _let_go(ready: int) -> None:
    """Ansible waits for a command until its output is closed."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())
    os.write(ready, b".")


def _stop(directory: Path) -> None:
    was_running = False
    with suppress(FileNotFoundError), (directory / LOCK).open() as lock:
        while _await_note_or_lock(directory, lock):
            was_running = True
            (directory / NOTE).unlink()
        for name in (NOTE, LOG, LOCK):
            (directory / name).unlink(missing_ok=True)
        if not any(directory.iterdir()):
            directory.rmdir()
    _answer(was_running, {})


def main() -> None:
    request = json.load(sys.stdin)
    directory = Path(request["directory"]).expanduser().absolute()
    try:
        if request["state"] == "stopped":
            _stop(directory)
        else:
            _start(request, directory)
    except (estate.EstateError, MissingLibrary, OSError) as error:
        sys.exit(f"spindle-lab: {error}")


if __name__ == "__main__":
    main()
