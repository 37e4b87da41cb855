"""The contract suite's rig, on a service that has no lab's view from the inside."""

import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

from ansible_collections.spindle.virt.plugins.module_utils._tasks import connection
from ansible_collections.spindle.virt.plugins.module_utils._tasks.arguments import validated
from ansible_collections.spindle.virt.plugins.module_utils._tasks.task import Run
from live.territory import Territory
from support.platforms import platform
from support.rig import Rig, perform

WHATEVER_IT_TAKES = {"allow_power_off": True, "allow_cluster_outage": True, "force": True, "shutdown_timeout": 1}


class LiveRig(Rig):
    """It is its own `service`, and answers from the client's side."""

    def __init__(self, settings, monkeypatch):
        self.settings, self.provider, self.service = settings, settings["provider"], self
        self.connection = dict(settings["connection"])
        self.territory = Territory(settings["prefix"])
        usual = platform(self.provider)
        self.platform = replace(usual, vm=settings["vm"], resize=settings["resize"] or usual.resize)
        self._steps, self._logins, self._disappearances, self._present = [], [], Counter(), set()
        monkeypatch.setattr(connection, "_connect", self._watching(connection._connect))

    def _watching(self, connect):
        def watched(options):
            provider = connect(options)
            apply, close = provider.apply, provider.close
            provider.apply = lambda world, step: (self._steps.append(step), apply(world, step))[1]
            provider.close = lambda: (self._logins.remove(provider), close())[1]
            self._logins.append(provider)
            return provider

        return watched

    def attempt(self, module, check=False, **arguments):
        within = {"folder": self.settings["folder"]} if arguments.keys() & {"name", "vms"} else {}
        result = perform(module, self.connection | within | self.territory.inward(arguments), check)
        if not check:
            self.territory.take_over(result)
            self._await_guests(result)
        return self.territory.outward(result)

    def _await_guests(self, result):
        """A guest that is still starting ignores a request to shut down."""
        started = any(each["action"] in ("power_on", "create_vm") for each in result.get("changes", ()))
        if started and any(vm["power_state"] == "running" for vm in result.get("vms", {}).values()):
            time.sleep(self.settings["boot_seconds"])

    def make(self, *names, **options):
        """A cloud's VM starts at once, so stopping it is a task of its own."""
        wish = {"vms": list(names), **self.platform.vm, **options}
        if "state" not in options:
            self.run("vm", **wish)
        return self.run("vm", **{"state": "stopped", **wish})

    @contextmanager
    def no_writes(self):
        before = len(self._steps)
        yield
        assert self._steps[before:] == []

    def open_sessions(self):
        return len(self._logins)

    def disk_contents(self):
        """The test's disks that exist. No data can be read from outside, so a disk's identity stands for it."""
        present = {source for source in list(self.territory.sources) if self._exists(source)}
        self._disappearances.update(self._present - present)
        self._present = present
        return {source: (self.territory.sources[source], self._disappearances[source]) for source in present}

    def _destroy(self, source, check=False):
        return self.attempt("vm_disk", check, disks=[{"source": source, "state": "absent", "destroy": True}])

    def _exists(self, source):
        planned = self._destroy(source, check=True)
        assert not planned.get("failed") or "attached to" in planned["msg"], planned["msg"]
        return bool(planned.get("failed") or planned["changed"])

    @contextmanager
    def logged_in(self):
        """The product's own provider, for calls that no module makes."""
        run = Run(validated(self.connection, connection.CONNECTION), False, False, lambda text: None)
        connection.read_environment(run)
        with connection.connected(run) as provider:
            yield provider

    def clean_up(self):
        """Try everything, and return what failed."""
        looks = {name: self.attempt("vm_disk_info", name=name) for name in sorted(self.territory.vms)}
        vms = [name for name, look in looks.items() if "There is no VM" not in look.get("msg", "")]
        results = [
            self.attempt("vm_anti_affinity", rule=rule, vms=vms, state="absent", **WHATEVER_IT_TAKES)
            for rule in sorted(self.territory.rules)
            if vms
        ]
        for name in vms:
            results.append(self.attempt("vm", name=name, deletion_protection=False, **WHATEVER_IT_TAKES))
            results.append(self.attempt("vm", name=name, state="absent", **WHATEVER_IT_TAKES))
        results += [self._destroy(source) for source in list(self.territory.sources)]
        return [each["msg"] for each in results if each.get("failed")]
