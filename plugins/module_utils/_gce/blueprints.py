"""A missing VM as it would be just after its creation. The API cannot create a stopped one."""

from collections.abc import Mapping
from dataclasses import replace

from .._model.errors import Refused, listing
from .._model.sizes import GIB, format_size
from .._model.state import BOOT, Attachment, Blueprint, Disk, Nic, Power, Vm
from .._model.wishes import DiskWish, VmWish
from . import new_disks, refusals
from .catalog import Catalog
from .facts import Device, Machine, Recipe, VmFacts, disk_facts
from .names import checked, leaf, scope_of

BOOT_DEVICE = "persistent-disk-0"


def blueprint(
    catalog: Catalog, wish: VmWish, path: str, machine: Machine, disks: Mapping[str, Disk], found: Mapping[str, Disk]
) -> tuple[Blueprint, Recipe]:
    boot_wish = next((each for each in wish.disks if each.name == BOOT and not each.absent), DiskWish(BOOT))
    if boot_wish.source:
        image, disk = None, _existing_boot_disk(boot_wish.source, found)
    else:
        image, disk = _new_boot_disk(catalog, wish, path, machine, boot_wish)
        _check_no_leftover(wish, disk, disks)
    auto_delete = bool(image) if boot_wish.auto_delete is None else boot_wish.auto_delete
    nics = wish.networks or (Nic("default"),)
    vm = Vm(
        wish.key,
        leaf(path),
        None,
        Power.ON,
        cpus=machine.cpus,
        memory_bytes=machine.memory_bytes,
        machine_type=machine.name,
        deletion_protection=bool(wish.deletion_protection),
        attachments=(Attachment(disk, BOOT, auto_delete=auto_delete, facts=Device(BOOT_DEVICE)),),
        nics=nics,
        advanced_settings=wish.advanced_settings or {},
        facts=VmFacts(path),
    )
    refusals.check_zone(vm, vm.attachments[0])
    refusals.check_suits(vm, vm.attachments[0])
    recipe = _recipe(wish, image, tuple(catalog.interface(scope_of(path), nic) for nic in nics))
    origin = f"image {wish.creation['template']}" if image else f"the existing disk {disk.source}"
    public = ", with a public address" if recipe.external_ip else ""
    return Blueprint(vm, f"from {origin} in {leaf(scope_of(path))}{public}"), recipe


def _recipe(wish: VmWish, image: str | None, interfaces: tuple[Mapping[str, str], ...]) -> Recipe:
    tags = {checked("a network tag", tag) for tag in wish.creation.get("network_tags", ()) if tag}
    account = wish.creation.get("instance_service_account")
    if account and "@" not in account:
        raise Refused(f"'instance_service_account' is an email address, not '{account}'.")
    return Recipe(
        image, interfaces, _metadata(wish), tuple(sorted(tags)), bool(wish.creation.get("external_ip")), account
    )


def _existing_boot_disk(source: str, found: Mapping[str, Disk]) -> Disk:
    if source not in found:
        raise Refused(f"There is no disk '{source}' to boot from. Check the source, or leave it out for a new one.")
    if users := disk_facts(found[source]).users:
        raise Refused(f"The boot disk {source} is attached to {listing(map(leaf, users))}. Detach it there first.")
    return found[source]


def _new_boot_disk(catalog: Catalog, wish: VmWish, path: str, machine: Machine, boot: DiskWish) -> tuple[str, Disk]:
    if "template" not in wish.creation:
        raise Refused(f"There is no VM '{wish.key}' in {wish.zone}. To create it, give an image in 'template'.")
    image, image_bytes = catalog.image(wish.creation["template"])
    if boot.size_bytes and boot.size_bytes < image_bytes:
        raise Refused(
            f"The boot disk of {wish.key} cannot be {format_size(boot.size_bytes)}: "
            f"the image {leaf(image)} needs {format_size(image_bytes)}."
        )
    disk_path = f"{new_disks.scope_for(path, boot)}/disks/{leaf(path)}"
    size_bytes = boot.size_bytes or max(image_bytes, 10 * GIB)
    return image, new_disks.described(disk_path, [machine.name], replace(boot, sharing=None), size_bytes, f"new {path}")


def _check_no_leftover(wish: VmWish, disk: Disk, disks: Mapping[str, Disk]) -> None:
    """Compute Engine would boot from a disk of that name in place of a new one, without a word."""
    path = disk_facts(disk).path
    if path in disks:
        raise Refused(
            f"The disk {path} has the name that the boot disk of {wish.key} needs; an earlier VM may have left it. "
            f"To boot from it, add {{name: boot, source: {path}}} to 'disks'. For a fresh one, destroy it first."
        )


def _metadata(wish: VmWish) -> dict[str, str]:
    metadata = {"user-data": wish.creation.get("user_data", ""), **(wish.advanced_settings or {})}
    for key, value in metadata.items():
        refusals.check_metadata(wish.key, key, value)
    return {key: value for key, value in metadata.items() if value}
