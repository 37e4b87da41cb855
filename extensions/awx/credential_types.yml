---
# Each entry is the body of a POST to /api/v2/credential_types/. vSphere and GCE use AWX's built-in types.
- name: VMware Cloud Director
  description: The login of spindle.virt's provider vcd. Give a user and a password, or an API token.
  kind: cloud
  inputs:
    fields:
      - {id: url, label: Address, type: string, help_text: "Such as https://vcd.example.com"}
      - {id: org, label: Organization, type: string}
      - {id: vdc, label: VDC, type: string, help_text: Needed if the organization has several.}
      - {id: username, label: User, type: string}
      - {id: password, label: Password, type: string, secret: true}
      - {id: api_token, label: API token, type: string, secret: true}
      - {id: sys_org, label: Login organization, type: string, help_text: System administrators give System.}
    required: [url, org]
  injectors:
    env:
      VCD_URL: "{{ url }}"
      VCD_ORG: "{{ org }}"
      VCD_VDC: "{{ vdc }}"
      VCD_USER: "{{ username }}"
      VCD_PASSWORD: "{{ password }}"
      VCD_API_TOKEN: "{{ api_token }}"
      VCD_SYS_ORG: "{{ sys_org }}"

- name: Huawei Cloud
  description: The login of spindle.virt's provider huawei.
  kind: cloud
  inputs:
    fields:
      - {id: access_key, label: Access key ID, type: string, secret: true}
      - {id: secret_key, label: Secret access key, type: string, secret: true}
      - {id: security_token, label: Security token, type: string, secret: true, help_text: For temporary keys.}
      - {id: region, label: Region, type: string}
      - {id: project_id, label: Project ID, type: string, help_text: Defaults to the region's own project.}
      - {id: zone, label: Availability zone of new servers, type: string}
      - {id: cloud, label: Domain of the endpoints, type: string, help_text: Defaults to myhuaweicloud.com.}
    required: [access_key, secret_key, region]
  injectors:
    env:
      HW_ACCESS_KEY: "{{ access_key }}"
      HW_SECRET_KEY: "{{ secret_key }}"
      HW_SECURITY_TOKEN: "{{ security_token }}"
      HW_REGION_NAME: "{{ region }}"
      HW_PROJECT_ID: "{{ project_id }}"
      HW_AVAILABILITY_ZONE: "{{ zone }}"
      HW_CLOUD: "{{ cloud }}"

- name: Private certificate authority
  description: The authorities that spindle.virt trusts, for whichever provider the job uses.
  kind: cloud
  inputs:
    fields:
      - {id: certificates, label: Certificates (PEM), type: string, multiline: true}
    required: [certificates]
  injectors:
    file:
      template: "{{ certificates }}"
    env:
      VMWARE_CA_PATH: "{{ tower.filename }}"
      VCD_CA_PATH: "{{ tower.filename }}"
      GCP_CA_PATH: "{{ tower.filename }}"
      HW_CA_PATH: "{{ tower.filename }}"
