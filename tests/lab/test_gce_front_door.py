import json

import pytest
from google.auth.exceptions import RefreshError
from google.auth.transport.requests import Request
from google.oauth2.service_account import Credentials
from spindle_lab.estate import EstateError
from spindle_lab.lab import running
from support.gce_console import ZONE, Console

COMPUTE = "https://www.googleapis.com/auth/compute"


@pytest.fixture
def gce():
    with running(["gce"], {"gce": {"page_size": 2, "denied_permissions": ["compute.disks.list"]}}, extra_vms=5) as lab:
        yield Console(lab)


def log_in(gce, scope=COMPUTE, **changes):
    key = json.loads(gce.service.key_path.read_text()) | changes
    credentials = Credentials.from_service_account_info(key, scopes=[scope])
    credentials.refresh(Request(gce.session))
    return credentials.token


def status_with(gce, token):
    url = f"{gce.service.server.url}/compute/v1/{ZONE}/instances"
    return gce.session.get(url, headers={"Authorization": f"Bearer {token}"}).status_code


def test_a_token_from_the_key_works_until_it_expires(gce):
    token = log_in(gce)
    assert status_with(gce, token) == 200
    gce.service.accounts.expire_tokens()
    assert status_with(gce, token) == 401


def test_another_account_gets_no_token(gce):
    with pytest.raises(RefreshError, match="invalid_grant"):
        log_in(gce, client_email="other@project1.iam.gserviceaccount.com")


def test_a_token_for_another_api_is_refused(gce):
    assert status_with(gce, log_in(gce, "https://www.googleapis.com/auth/devstorage.read_only")) == 403


def test_a_denied_permission_is_named(gce):
    assert "compute.disks.list" in gce.send("GET", f"{ZONE}/disks").json()["error"]["message"]


def test_lists_come_in_pages(gce):
    pages = [gce.get(f"{ZONE}/instances")]
    while "nextPageToken" in pages[-1]:
        pages.append(gce.get(f"{ZONE}/instances", pageToken=pages[-1]["nextPageToken"]))
    assert [[item["name"][-1] for item in page["items"]] for page in pages] == [["1", "2"], ["3", "4"], ["5"]]


def test_an_empty_zone_of_an_aggregated_list_carries_a_warning(gce):
    items = gce.get("projects/project1/aggregated/instances", filter="name = extra-00003")["items"]
    assert [item["name"] for item in items["zones/us-central1-a"]["instances"]] == ["extra-00003"]
    assert items["zones/us-central1-b"]["warning"]["code"] == "NO_RESULTS_ON_PAGE"


def test_a_family_means_its_newest_live_image():
    images = [{"name": f"v{n}", "family": "os", "deprecated": n == 3} for n in (1, 2, 3)]
    with running(["gce"], {"gce": {"images": images}}) as lab:
        assert Console(lab).get("projects/project1/global/images/family/os")["name"] == "v2"


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({"zone": "x"}, "unknown key zone"),
        ({"zones": []}, "there must be a zone"),
        ({"vms": [{"name": "a", "zone": "mars1-a"}]}, "not among us-central1-a"),
        ({"vms": [{"name": "a", "disks": [{"name": "none"}]}]}, "vms, a: .*disks/none' was not found"),
        ({"disks": [{"name": "d", "type": "floppy"}]}, "disks, d: .*floppy"),
    ],
)
def test_a_mistake_in_the_estate_is_explained(section, words):
    with pytest.raises(EstateError, match=words), running(["gce"], {"gce": section}):
        pass
