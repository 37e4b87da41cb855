"""Attaching and detaching. Fields are from the SDK's models, error codes and limits from the ECS API reference."""

from collections.abc import Callable

from .errors import ApiError, fields, illegal
from .gateway import Route
from .state import Attachment, Json, Region, Server, Volume

MAX_DISKS, MAX_VBD, MAX_SCSI, MAX_HOLDERS = 60, 24, 59, 16


def room(server: Server) -> dict[str, int]:
    scsi = sum(each.volume.scsi for each in server.attachments)
    free = MAX_DISKS - len(server.attachments)
    return {
        "free_disk": free,
        "free_blk": min(free, MAX_VBD - len(server.attachments) + scsi),
        "free_scsi": min(free, MAX_SCSI - scsi),
    }


def list_block_devices(region: Region, query: Json, server_id: str) -> Json:
    """The list's order is not documented, and it lags behind an attach job (unconfirmed)."""
    server = region.server(server_id)
    shown = sorted((each for each in server.attachments if not each.hidden_reads), key=lambda each: each.volume.id)
    for each in server.attachments:
        each.hidden_reads = max(each.hidden_reads - 1, 0)
    return {"volumeAttachments": [_view(region, server, each) for each in shown], "attachableQuantity": room(server)}


def _view(region: Region, server: Server, held: Attachment) -> Json:
    view = {
        "id": held.volume.id,
        "volumeId": held.volume.id,
        "serverId": server.id,
        "device": held.device,
        "size": held.volume.size_gb,
        "bootIndex": 0 if held.volume.bootable else 1,
        "bus": "scsi" if held.volume.scsi else "virtio",
    }
    if region.settings["pci_addresses"]:  # SCSI volumes sit behind one controller
        view["pciAddress"] = "0000:00:05.0" if held.volume.scsi else f"0000:02:{held.position + 1:02x}.0"
    return view


def attach(region: Region, body: Json, server_id: str) -> Json:
    """A `device` is accepted and not honoured: the hypervisor may pick another (SDK AttachServerVolumeOption)."""
    wish = fields(fields(body, {"volumeAttachment": dict})["volumeAttachment"], {"volumeId": str}, {"device": str})
    server, volume = region.server(server_id), region.volume(wish["volumeId"])
    if server.attachment(volume.id):
        raise ApiError(400, "Ecs.0057", "The disk has already been attached to this ECS.")
    server.require_idle()
    if volume.busy or len(region.holders(volume)) >= (MAX_HOLDERS if volume.shared else 1):
        raise ApiError(400, "Ecs.0103", "The disk is not available.")
    if volume.zone != server.zone:
        raise illegal("the disk and the ECS are in different availability zones")
    if not room(server)["free_scsi" if volume.scsi else "free_blk"]:
        raise ApiError(400, "Ecs.0104", "The number of disks on the ECS has reached the limit.")

    def finish() -> None:
        region.plug(server, volume).hidden_reads = region.settings["lagging_reads"]

    return _one_at_a_time(region, server, volume, "attach", finish)


def detach(region: Region, query: Json, server_id: str, volume_id: str) -> Json:
    server = region.server(server_id)
    held = _held(server, volume_id)
    server.require_idle(*(["SHUTOFF"] if held.volume.bootable else []))
    if held.volume.busy:
        raise ApiError(400, "Ecs.0103", "The disk is not available.")
    return _one_at_a_time(region, server, held.volume, "detach", lambda: server.attachments.remove(held))


def _one_at_a_time(region: Region, server: Server, volume: Volume, verb: str, change: Callable[[], None]) -> Json:
    """Huawei's Terraform provider locks both the server and the volume; the codes of a clash are unconfirmed."""
    server.task_state = volume.busy = f"{verb}ing"

    def finish() -> None:
        server.task_state = volume.busy = None
        change()

    return region.jobs.start("ecs", f"{verb}Volume", finish, server_id=server.id, volume_id=volume.id)


def update_block_device(region: Region, body: Json, server_id: str, volume_id: str) -> Json:
    """SDK UpdateServerBlockDeviceOption."""
    wish = fields(fields(body, {"block_device": dict})["block_device"], {"delete_on_termination": bool})
    held = _held(region.server(server_id), volume_id)
    if held.volume.shared or held.volume.prepaid:
        raise illegal("delete_on_termination cannot be set for a shared or yearly/monthly disk")
    held.delete_on_termination = wish["delete_on_termination"]
    return {}


def _held(server: Server, volume_id: str) -> Attachment:
    if held := server.attachment(volume_id):
        return held
    raise ApiError(400, "Ecs.0111", "The disk is not in the attachment list of the ECS.")


SERVER = "/v1/{project}/cloudservers/{}"
ROUTES = [
    Route(
        "ListServerBlockDevices",
        f"GET {SERVER}/block_device",
        "ecs:cloudServers:listServerBlockDevices",
        list_block_devices,
    ),
    Route("AttachServerVolume", f"POST {SERVER}/attachvolume", "ecs:cloudServers:attach", attach, job=True),
    Route(
        "DetachServerVolume", f"DELETE {SERVER}/detachvolume/{{}}", "ecs:cloudServers:detachVolume", detach, job=True
    ),
    Route("UpdateServerBlockDevice", f"PUT {SERVER}/block_device/{{}}", "ecs:cloudServers:put", update_block_device),
]
