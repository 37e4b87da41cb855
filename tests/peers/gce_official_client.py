"""Runs in the environment of google-cloud-compute, and prints the project as that client sees it."""

import json
import os
import sys

from google.cloud import compute_v1
from google.oauth2 import service_account


def stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise SystemExit(f"The client tried to reach {arguments[0]}.")


sys.addaudithook(stay_on_loopback)
credentials = service_account.Credentials.from_service_account_file(os.environ["GCP_SERVICE_ACCOUNT_FILE"])
project, zone = os.environ["GCP_PROJECT"], os.environ["GCP_ZONE"]
region = zone.rpartition("-")[0]


def client(kind):
    return kind(credentials=credentials, client_options={"api_endpoint": os.environ["GCP_API_ENDPOINT"]})


def by_name(messages):
    return {message.name: type(message).to_dict(message) for message in messages}


instances = client(compute_v1.InstancesClient)
# One write of its own, for our modules to read back. Not through `.result()`, which polls Google's real address.
place = {"project": project, "zone": zone}
operation = instances.set_disk_auto_delete_unary(instance="a", device_name="mirror", auto_delete=True, **place)
client(compute_v1.ZoneOperationsClient).wait(operation=operation.name, **place)
everywhere = (each for _zone, scoped in instances.aggregated_list(project=project) for each in scoped.instances)
seen = {
    "instances": by_name(everywhere),
    "disks": by_name(client(compute_v1.DisksClient).list(project=project, zone=zone)),
    "regional_disks": by_name(client(compute_v1.RegionDisksClient).list(project=project, region=region)),
    "policies": by_name(client(compute_v1.ResourcePoliciesClient).list(project=project, region=region)),
}
print(json.dumps(seen))
