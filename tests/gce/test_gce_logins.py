"""Each way to log in, and each way for it to go wrong."""

import json
from unittest import mock

import pytest
from google.oauth2.credentials import Credentials


@pytest.fixture(autouse=True)
def default_credentials():
    """Looking for them could reach a metadata server."""
    with mock.patch("google.auth.default") as default:
        yield default


@pytest.fixture
def key(gce, monkeypatch):
    """The lab's key, which the environment no longer offers."""
    for name in ("GCP_AUTH_KIND", "GCP_SERVICE_ACCOUNT_FILE"):
        monkeypatch.delenv(name)
    return json.loads(gce.service.key_path.read_text())


def finds_a(gce, **options):
    return gce.run("vm_disk_info", name="a", **options)["vms"]["a"]["disks"][0]["source"].startswith(
        "projects/project1"
    )


@pytest.mark.parametrize("form", [dict, json.dumps])
def test_a_key_is_taken_as_a_dict_or_as_text(gce, key, form):
    assert finds_a(gce, service_account_contents=form(key))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_file_may_come_from_a_windows_editor(gce, key, tmp_path, encoding):
    (tmp_path / "key.json").write_text(json.dumps(key, indent=1), encoding, newline="\r\n")
    assert finds_a(gce, service_account_file=str(tmp_path / "key.json"))


def test_the_tasks_own_file_comes_before_a_key_in_the_environment(gce, key, monkeypatch):
    monkeypatch.setenv("GCP_SERVICE_ACCOUNT_CONTENTS", json.dumps(key | {"client_email": "other@example.com"}))
    assert finds_a(gce, service_account_file=str(gce.service.key_path))


def test_an_empty_project_as_awx_sets_it_means_the_keys_own(gce, monkeypatch):
    monkeypatch.setenv("GCP_PROJECT", "")
    assert finds_a(gce)


def test_an_access_token_works_until_it_expires(gce, key):
    token = gce.service.accounts.issue()
    assert finds_a(gce, access_token=f"{token}\n")
    gce.service.accounts.expire_tokens()
    with gce.recording() as calls:
        message = gce.refused("vm_disk_info", name="a", access_token=token)
    assert "expired" in message and token not in message and len(calls) == 1


def test_default_credentials_are_used_only_when_asked_for(gce, key, default_credentials, monkeypatch):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(gce.service.key_path))
    default_credentials.return_value = Credentials(gce.service.accounts.issue()), "project1"
    assert "needs a login" in gce.refused("vm_disk_info", name="a")
    assert gce.wire.log == []
    assert finds_a(gce, auth_kind="application")


def test_a_machine_account_is_the_one_that_the_task_names(gce, key):
    tokens = {"robot@example.com": gce.service.accounts.issue()}
    with mock.patch("google.auth.compute_engine.Credentials", lambda email: Credentials(tokens[email])):
        assert finds_a(gce, auth_kind="machineaccount", service_account_email="robot@example.com")


def test_a_wrong_key_is_tried_once(gce, key):
    wrong = json.dumps(key | {"client_email": "gone@example.com"})
    assert "invalid_grant" in gce.refused("vm_disk_info", vms=["a", "b"], service_account_contents=wrong)
    assert [entry.call for entry in gce.wire.log] == ["token"]


@pytest.mark.parametrize("text", ["canary-{", '["canary"]', '{"private_key": "canary"}'])
def test_a_damaged_key_is_refused_and_not_quoted(gce, key, tmp_path, text):
    (tmp_path / "key.json").write_text(text)
    message = gce.refused("vm_disk_info", name="a", service_account_file=str(tmp_path / "key.json"))
    assert "key.json is not a service account's JSON key" in message and "canary" not in message


def test_a_key_given_as_the_path_is_not_quoted(gce, key):
    message = gce.refused("vm_disk_info", name="a", service_account_file=json.dumps(key))
    assert "service_account_contents" in message and "BEGIN" not in message


def test_credentials_never_travel_in_the_clear(gce, key):
    plain = gce.service.server.url.replace("https:", "http:")
    insecure = json.dumps(key | {"token_uri": f"{plain}/token"})
    assert "https://" in gce.refused("vm_disk_info", name="a", service_account_contents=insecure)
    assert "HTTPS" in gce.refused("vm_disk_info", name="a", access_token="token", api_endpoint=plain)


@pytest.mark.parametrize("with_token", [False, True])
def test_an_unknown_certificate_stops_the_task_before_any_secret_is_sent(gce, monkeypatch, with_token):
    monkeypatch.delenv("GCP_CA_PATH")
    login = {"auth_kind": "accesstoken", "access_token": gce.service.accounts.issue()} if with_token else {}
    assert "ca_path" in gce.refused("vm_disk_info", name="a", **login)
    assert gce.wire.log == []
    with pytest.warns(match="Unverified HTTPS"):
        assert finds_a(gce, validate_certs=False, **login)
