"""Raw calls to the Huawei lab, as somebody at the console or with another tool would make them."""

import json
import time
from email.message import Message
from io import BytesIO

import requests
from spindle_lab.huawei.gateway import signature
from spindle_lab.huawei.state import PROJECT_ID
from spindle_lab.wire import Request

SERVERS = f"/v1/{PROJECT_ID}/cloudservers"
VOLUMES = f"/v2/{PROJECT_ID}/cloudvolumes"


def lab_request(method, target, headers, body=b""):
    message = Message()
    for name, value in {**headers, "Content-Length": str(len(body))}.items():
        message[name] = value
    return Request(method, target, message, BytesIO(body))


class Console:
    def __init__(self, lab):
        self.simulation = lab.services["huawei"]
        self.region = self.simulation.region
        self.environment = self.simulation.environment()
        self.session = requests.Session()
        self.session.trust_env = False

    def call(self, service, method, target, body=None, headers=None, secret_key=None):
        data = b"" if body is None else json.dumps(body).encode()
        headers = {"X-Sdk-Date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), **(headers or {})}
        secret_key = secret_key or self.environment["HW_SECRET_KEY"]
        signed = signature(lab_request(method, target, headers, data), secret_key, "x-sdk-date")
        headers["Authorization"] = (
            f"SDK-HMAC-SHA256 Access={self.environment['HW_ACCESS_KEY']}, SignedHeaders=x-sdk-date, Signature={signed}"
        )
        url = self.simulation.endpoints[service] + target
        return self.session.request(method, url, data=data, headers=headers, verify=self.environment["HW_CA_PATH"])

    def job(self, service, accepted):
        assert accepted.ok, accepted.text
        self.simulation.settle()
        return self.call(service, "GET", f"/v1/{PROJECT_ID}/jobs/{accepted.json()['job_id']}").json()

    def server(self, name):
        (server,) = (each for each in self.region.servers.values() if each.name == name and each.status != "DELETED")
        return server

    def volume(self, name):
        (volume,) = (each for each in self.region.volumes.values() if each.name == name)
        return volume

    def volume_names(self):
        return sorted(each.name for each in self.region.volumes.values() if not each.bootable)

    def guest_order(self, server):
        """Names of the data volumes, as a guest would find them on its buses."""
        held = sorted(self.server(server).attachments, key=lambda each: (each.volume.scsi, each.position))
        return [each.volume.name for each in held if not each.volume.bootable]

    def create_volume(self, name, headers=None, **wish):
        volume = {"name": name, "size": 10, "volume_type": "SSD", "availability_zone": "region1a", **wish}
        return self.call("evs", "POST", f"/v2.1/{PROJECT_ID}/cloudvolumes", {"volume": volume}, headers)

    def attach(self, server, volume, **wish):
        body = {"volumeAttachment": {"volumeId": self.volume(volume).id, **wish}}
        return self.call("ecs", "POST", f"{SERVERS}/{self.server(server).id}/attachvolume", body)

    def detach(self, server, volume):
        return self.call("ecs", "DELETE", f"{SERVERS}/{self.server(server).id}/detachvolume/{self.volume(volume).id}")

    def delete_server(self, server, **wish):
        return self.call("ecs", "POST", f"{SERVERS}/delete", {"servers": [{"id": self.server(server).id}], **wish})
