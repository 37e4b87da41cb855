"""What AWX's credentials put into a job. The built-in ones follow awx_plugins/credentials/injectors.py."""

import json
from pathlib import Path

from awx.controller import definitions
from jinja2.sandbox import ImmutableSandboxedEnvironment

TYPES = {each["name"]: each for each in definitions("credential_types")}


def custom(type_name, **inputs):
    kind = TYPES[type_name]
    fields = [field["id"] for field in kind["inputs"]["fields"]]
    assert set(kind["inputs"]["required"]) <= inputs.keys() <= set(fields)

    def inject(private):
        file = private / "env/tmp_credential"

        def rendered(template):
            return ImmutableSandboxedEnvironment().from_string(template).render(**inputs, tower={"filename": file})

        if "file" in kind["injectors"]:
            file.write_text(rendered(kind["injectors"]["file"]["template"]))
        return {name: rendered(template) for name, template in kind["injectors"]["env"].items()}

    return inject


def authority(rig):
    return custom("Private certificate authority", certificates=rig.lab.site.authority.path.read_text())


def vcenter(lab):
    return lambda private: {
        "VMWARE_HOST": f"{lab['VMWARE_HOST']}:{lab['VMWARE_PORT']}",
        "VMWARE_USER": lab["VMWARE_USER"],
        "VMWARE_PASSWORD": lab["VMWARE_PASSWORD"],
        "VMWARE_VALIDATE_CERTS": "False",
    }


def compute_engine(lab):
    """AWX writes Google's own `token_uri`; here it is the lab's."""
    key = json.loads(Path(lab["GCP_SERVICE_ACCOUNT_FILE"]).read_text())
    kept = ("type", "private_key", "client_email", "project_id", "token_uri")

    def inject(private):
        file = private / "env/tmp_key"
        file.write_text(json.dumps({name: key[name] for name in kept}))
        paths = ("GCP_SERVICE_ACCOUNT_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "GCE_CREDENTIALS_FILE_PATH")
        return {
            **dict.fromkeys(paths, str(file)),
            **dict.fromkeys(("GCP_PROJECT", "GCE_PROJECT"), key["project_id"]),
            "GCP_AUTH_KIND": "serviceaccount",
            "GCP_ENV_TYPE": "tower",
            "GCE_EMAIL": key["client_email"],
        }

    return inject


def cloud_director(lab):
    login = {"username": lab["VCD_USER"], "password": lab["VCD_PASSWORD"]}
    return custom("VMware Cloud Director", url=lab["VCD_URL"], org=lab["VCD_ORG"], **login)


def huawei_cloud(lab):
    keys = {"access_key": lab["HW_ACCESS_KEY"], "secret_key": lab["HW_SECRET_KEY"]}
    return custom("Huawei Cloud", region=lab["HW_REGION_NAME"], **keys)


LOGINS = {"vsphere": vcenter, "vcd": cloud_director, "gce": compute_engine, "huawei": huawei_cloud}
