class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  access_key:
    description: Huawei Cloud. The access key ID. Falls back to E(HW_ACCESS_KEY), then E(HUAWEICLOUD_SDK_AK).
    type: str
  secret_key:
    description: Huawei Cloud. The secret access key. Falls back to E(HW_SECRET_KEY), then E(HUAWEICLOUD_SDK_SK).
    type: str
  security_token:
    description:
      - Huawei Cloud. The token that belongs to temporary keys.
      - Falls back to E(HW_SECURITY_TOKEN), then E(HUAWEICLOUD_SDK_SECURITY_TOKEN).
    type: str
  project_id:
    description:
      - Huawei Cloud. Falls back to E(HW_PROJECT_ID), then E(HUAWEICLOUD_SDK_PROJECT_ID).
      - Without it, IAM is asked for the project that O(project) names, or else for the region's own.
    type: str
  default_zone:
    description:
      - Huawei Cloud. The availability zone of a new server that has no O(zone).
      - Unlike O(zone), it does not limit the search for an existing server.
      - Falls back to E(HW_AVAILABILITY_ZONE).
    type: str
  cloud:
    description:
      - Huawei Cloud. The domain of the endpoints, as in C(https://ecs.REGION.DOMAIN).
      - Falls back to E(HW_CLOUD), then V(myhuaweicloud.com).
    type: str
  ecs_endpoint:
    description: Huawei Cloud. The HTTPS address of the server service. Falls back to E(HW_ECS_ENDPOINT).
    type: str
  evs_endpoint:
    description: Huawei Cloud. The HTTPS address of the volume service. Falls back to E(HW_EVS_ENDPOINT).
    type: str
  ims_endpoint:
    description: Huawei Cloud. The HTTPS address of the image service. Falls back to E(HW_IMS_ENDPOINT).
    type: str
  vpc_endpoint:
    description: Huawei Cloud. The HTTPS address of the network service. Falls back to E(HW_VPC_ENDPOINT).
    type: str
  iam_endpoint:
    description:
      - Huawei Cloud. The HTTPS address of the identity service.
      - Falls back to E(HW_IAM_ENDPOINT), E(HW_AUTH_URL), then E(HUAWEICLOUD_SDK_IAM_ENDPOINT).
    type: str
"""

    CREATION = r"""
options:
  server_group:
    description:
      - Huawei Cloud, creation only. The anti-affinity group that a new server starts in. It is made if it is missing.
      - Disks with C(sharing=reservations) need one. M(spindle.virt.vm_anti_affinity) adds existing servers.
    type: str
  security_groups:
    description: Huawei Cloud, creation only. Names or ids. Without it the platform chooses its default group.
    type: list
    elements: str
  key_name:
    description: Huawei Cloud, creation only. The key pair for logging in to the server.
    type: str
"""
