"""Somebody else at work in the lab's Compute Engine project, over plain REST."""

import requests

ZONE = "projects/project1/zones/us-central1-a"
OTHER_ZONE = "projects/project1/zones/us-central1-b"
REGION = "projects/project1/regions/us-central1"
BOTH_ZONES = ["us-central1-a", "us-central1-b"]


class Console:
    def __init__(self, lab):
        self.service = lab.services["gce"]
        self.cloud = self.service.cloud
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.verify = str(lab.site.authority.path)

    def send(self, method, path, body=None, version="v1", **query):
        headers = {"Authorization": f"Bearer {self.service.accounts.issue()}"}
        url = f"{self.service.server.url}/compute/{version}/{path}"
        return self.session.request(method, url, json=body, params=query, headers=headers, timeout=20)

    def get(self, path, **query):
        response = self.send("GET", path, **query)
        assert response.ok, response.text
        return response.json()

    def attempt(self, path, body=None, method="POST", **query):
        """None if the write succeeds, (status, reason) if it is refused at once, else its operation's error code."""
        response = self.send(method, path, body, **query)
        if not response.ok:
            return response.status_code, response.json()["error"]["errors"][0]["reason"]
        operation = response.json()
        while operation["status"] != "DONE":
            operation = self.send("POST", operation["selfLink"].split("/", 5)[5] + "/wait").json()
        return operation["error"]["errors"][0]["code"] if "error" in operation else None

    def do(self, path, body=None, method="POST", **query):
        failure = self.attempt(path, body, method, **query)
        assert failure is None, failure

    def instance(self, name):
        self.service.settle()
        return next(instance for instance in self.cloud.instances.values() if instance.name == name)

    def disk(self, name):
        self.service.settle()
        return next(disk for disk in self.cloud.disks.values() if disk.name == name)

    def disk_names(self):
        self.service.settle()
        return sorted(disk.name for disk in self.cloud.disks.values())

    def devices(self, vm):
        """The device names of the data disks, in order."""
        return [held.device_name for held in self.instance(vm).attachments if not held.boot]
