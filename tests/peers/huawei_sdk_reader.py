"""Prints what Huawei's own SDK reads from the endpoints in the environment. Runs in the SDK's environment."""

import json
import os

import huaweicloudsdkecs.v2 as ecs
import huaweicloudsdkevs.v2 as evs
import huaweicloudsdkims.v2 as ims
import huaweicloudsdkvpc.v2 as vpc
from huaweicloudsdkcore.auth.credentials import BasicCredentials
from huaweicloudsdkcore.exceptions.exceptions import ClientRequestException
from huaweicloudsdkcore.http.http_config import HttpConfig


def client(kind, service, secret_key=os.environ["HW_SECRET_KEY"]):
    """The keys and the project are explicit: without them the SDK would ask a metadata address."""
    credentials = BasicCredentials(os.environ["HW_ACCESS_KEY"], secret_key, os.environ["HW_PROJECT_ID"])
    credentials.security_token = os.environ["HW_SECURITY_TOKEN"]
    config = HttpConfig.get_default_config()
    config.ssl_ca_cert = os.environ["HW_CA_PATH"]
    builder = kind.new_builder().with_http_config(config).with_credentials(credentials)
    return builder.with_endpoints([os.environ[f"HW_{service}_ENDPOINT"]]).build()


def error_of(call):
    try:
        call()
    except ClientRequestException as error:
        return [error.status_code, error.error_code]
    return None


compute, storage = client(ecs.EcsClient, "ECS"), client(evs.EvsClient, "EVS")
servers = compute.list_servers_details(ecs.ListServersDetailsRequest(name="node")).servers
stranger = client(ecs.EcsClient, "ECS", "wrong")
found = {
    "servers": {each.name: each.to_dict() for each in servers},
    "devices": {
        each.name: compute.list_server_block_devices(ecs.ListServerBlockDevicesRequest(each.id)).to_dict()
        for each in servers
    },
    "volumes": {each.id: each.to_dict() for each in storage.list_volumes(evs.ListVolumesRequest()).volumes},
    "groups": compute.list_server_groups(ecs.ListServerGroupsRequest()).to_dict()["server_groups"],
    "images": client(ims.ImsClient, "IMS").list_images(ims.ListImagesRequest(name="linux")).to_dict()["images"],
    "subnets": client(vpc.VpcClient, "VPC").list_subnets(vpc.ListSubnetsRequest()).to_dict()["subnets"],
    "missing": error_of(lambda: compute.show_server(ecs.ShowServerRequest("no-such-id"))),
    "wrong_key": error_of(lambda: stranger.list_servers_details(ecs.ListServersDetailsRequest())),
}
print(json.dumps(found, default=str))
