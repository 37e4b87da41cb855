class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  auth_kind:
    description:
      - Compute Engine. How to log in. Falls back to E(GCP_AUTH_KIND), then to the kind of key or token that is given.
      - Application default credentials (V(application)) and the metadata server (V(machineaccount)) are used only when named here.
    type: str
    choices: [serviceaccount, accesstoken, application, machineaccount]
  service_account_file:
    description: Compute Engine. The path of a service account's JSON key. Falls back to E(GCP_SERVICE_ACCOUNT_FILE).
    type: path
  service_account_contents:
    description: Compute Engine. That key itself, as text or a dict. Falls back to E(GCP_SERVICE_ACCOUNT_CONTENTS).
    type: jsonarg
  service_account_email:
    description:
      - Compute Engine. With O(auth_kind=machineaccount), the account to use in place of the machine's default.
      - Falls back to E(GCP_SERVICE_ACCOUNT_EMAIL).
    type: str
  access_token:
    description: Compute Engine. An OAuth access token, which cannot be renewed. Falls back to E(GCP_ACCESS_TOKEN).
    type: str
  scopes:
    description: Compute Engine. OAuth scopes. Falls back to E(GCP_SCOPES), then to the C(compute) scope alone.
    type: list
    elements: str
  api_endpoint:
    description:
      - Compute Engine. The HTTPS address of the API, such as a Private Service Connect endpoint.
      - Falls back to E(GCP_API_ENDPOINT), then C(https://compute.googleapis.com).
    type: str
"""

    CREATION = r"""
options:
  network_tags:
    description: Compute Engine, creation only. The tags that firewall rules and routes select the VM by.
    type: list
    elements: str
  external_ip:
    description: Compute Engine, creation only. Give the first interface an ephemeral public address. Without it there is none.
    type: bool
  instance_service_account:
    description:
      - Compute Engine, creation only. The email of the service account that the VM runs as. Without it there is none.
      - It gets the C(cloud-platform) scope, so that its IAM roles alone decide what it may do.
    type: str
"""
