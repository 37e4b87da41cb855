"""The `spindle-lab` command."""

import argparse
import os
import signal
import subprocess
import sys
from pathlib import Path

from . import estate
from .lab import Lab, MissingLibrary, running
from .variables import isolating
from .wire import Wire


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="spindle-lab", description="Simulated vSphere, VCD, GCE and Huawei Cloud.")
    run = parser.add_subparsers(required=True).add_parser("run", help="run a command against a fresh lab")
    run.add_argument("--estate", type=Path, metavar="FILE", help="YAML file of what the lab holds")
    run.add_argument("--provider", action="append", choices=estate.PROVIDERS, help="start only this one; repeatable")
    run.add_argument("--extra-vms", type=_count, default=0, metavar="N", help="add N VMs to the inventory")
    run.add_argument("--latency-ms", type=_count, default=0, metavar="N", help="delay of every request")
    run.add_argument("--task-ms", type=_count, default=0, metavar="N", help="duration of every task")
    run.add_argument("--log", type=argparse.FileType("w"), metavar="FILE", help="write a JSON line per request")
    run.add_argument("--drop-reply", type=_count, metavar="N", help="carry out the Nth write, then cut the connection")
    run.add_argument("--fail-write", type=_count, metavar="N", help="refuse the Nth write")
    run.add_argument("command", nargs="+", metavar="-- COMMAND")
    return parser


def _environment(lab: Lab) -> dict[str, str]:
    """Blank variables are removed, because other people's clients may take an empty one for a value."""
    own = isolating(lab.environment())
    return {name: value for name, value in (os.environ | own).items() if value or name not in own}


def main() -> int:
    options = _parser().parse_args()
    wire = Wire(options.latency_ms / 1000, options.fail_write or None, options.drop_reply or None, log_file=options.log)
    try:
        with running(
            options.provider or estate.PROVIDERS,
            estate.load(options.estate) if options.estate else None,
            wire=wire,
            task_ms=options.task_ms,
            extra_vms=options.extra_vms,
        ) as lab:
            status = subprocess.call(options.command, env=_environment(lab))
    except (estate.EstateError, MissingLibrary, OSError) as error:
        print(f"spindle-lab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status if status >= 0 else 128 - status
