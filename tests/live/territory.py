"""Keeps a test to objects of its own, whatever short names it uses."""

import secrets


class Territory:
    """VMs and rules get a prefix on the way in and lose it on the way out. A source must be one of those VMs'."""

    def __init__(self, prefix):
        self.prefix = f"{prefix}-{secrets.token_hex(3)}-"
        self.vms, self.rules, self.disk_names = set(), set(), {"boot"}
        self.sources = {}  # the UUID of each, if it has one

    def inward(self, arguments):
        if arguments.keys() & {"uuid", "moid", "vm_name"}:
            raise PermissionError("A live test names its VMs by 'name' or 'vms'.")
        translated = dict(arguments)
        for key, made in (("name", self.vms), ("rule", self.rules)):
            if key in arguments:
                made.add(arguments[key].strip())
                translated[key] = self.prefix + arguments[key].strip()
        if "vms" in arguments:
            translated["vms"] = [
                self.inward(each if isinstance(each, dict) else {"name": each}) for each in arguments["vms"]
            ]
        if "order" in arguments:
            translated["order"] = [self._ordered(each) for each in arguments["order"]]
        for entry in (*arguments.get("disks", ()), *arguments.get("luns", ())):
            source = entry.get("source") or entry.get("mapping_file")
            if source and source not in self.sources:
                raise PermissionError(f"This test did not create {source}.")
        return translated

    def _ordered(self, entry):
        """In the clouds, a word that is no disk's name could be the source of somebody else's."""
        is_slot = ":" in entry
        return entry if is_slot or entry in self.sources or entry.lower() in self.disk_names else self.prefix + entry

    def take_over(self, result):
        """Only for a real run's result: a plan can show a disk that is somebody else's."""
        held = [disk for vm in result.get("vms", {}).values() for disk in (*vm["disks"], *vm["detached_disks"])]
        # Cloud Director's internal disks are part of their VM.
        self.sources |= {disk["source"]: disk["uuid"] for disk in held if disk["kind"] != "internal"}
        self.disk_names |= {disk["name"].lower() for disk in held if disk["name"]}

    def outward(self, value):
        if isinstance(value, str):
            return value.replace(self.prefix, "")
        if isinstance(value, list):
            return [self.outward(each) for each in value]
        if not isinstance(value, dict):
            return value
        verbatim = ("source", "foreseen")  # these go back in
        return {self.outward(key): each if key in verbatim else self.outward(each) for key, each in value.items()}
