"""The service instance, and logins with what lives only as long as they do."""

from typing import Any

from pyVmomi import vim

from .registry import Context, method, on_start
from .world import Managed, World, now

USER = "administrator@vsphere.local"
PASSWORD = "Lab-vSphere-s3cret-7Qx"

# ServiceContent field: type, id on vCenter, id on ESXi
_SINGLETONS = {
    "propertyCollector": ("vmodl.query.PropertyCollector", "propertyCollector", "ha-property-collector"),
    "sessionManager": ("vim.SessionManager", "SessionManager", "ha-sessionmgr"),
    "viewManager": ("vim.view.ViewManager", "ViewManager", "ViewManager"),
    "searchIndex": ("vim.SearchIndex", "SearchIndex", "ha-searchindex"),
    "fileManager": ("vim.FileManager", "FileManager", "ha-nfc-file-manager"),
    "virtualDiskManager": ("vim.VirtualDiskManager", "virtualDiskManager", "ha-vdiskmanager"),
    "datastoreNamespaceManager": ("vim.DatastoreNamespaceManager", "DatastoreNamespaceManager", "ha-namespaces"),
    "storageResourceManager": ("vim.StorageResourceManager", "StorageResourceManager", "ha-storage-resources"),
}


class Session:
    def __init__(self, world: World) -> None:
        self.world = world
        self.cookie = world.new_uuid("cookie")
        self.info = vim.UserSession(
            key=world.new_uuid("session"), userName=USER, loginTime=now(), lastActiveTime=now(), locale="en"
        )
        self.objects: list[Managed] = []
        self.shared_collector: Managed | None = None
        world.sessions[self.cookie] = self

    def new_moid(self) -> str:
        return f"session[{self.info.key}]{self.world.count('session object')}"

    def end(self) -> None:
        self.world.sessions.pop(self.cookie, None)
        for owned in self.objects:
            owned.forget()
        self.world.lock.notify_all()


class SessionObject(Managed):
    """A view, collector or filter, which other logins cannot see."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.world, session.new_moid())
        self.session = session
        session.objects.append(self)


class ServiceInstance(Managed):
    type_name = "vim.ServiceInstance"

    def get_content(self) -> Any:
        return self.world.content

    def get_server_clock(self) -> Any:
        return now()


class CustomFieldsManager(Managed):
    type_name = "vim.CustomFieldsManager"

    def get_field(self) -> list[Any]:
        return []


def about(world: World, *, host: bool) -> Any:
    name, version = "VMware ESXi" if host else "VMware vCenter Server", world.estate["api_version"]
    return vim.AboutInfo(
        name=name,
        fullName=f"{name} {version} (simulated)",
        vendor="VMware, Inc.",
        version=version,
        build="1",
        osType="vmnix-x86" if host else "linux-x64",
        productLineId="embeddedEsx" if host else "vpx",
        apiType="HostAgent" if host else "VirtualCenter",
        apiVersion=f"{version}.0" if world.at_least("7") else version,
        instanceUuid=None if host else "5a1ab000-0000-4000-8000-000000000001",
    )


def publish_content(world: World) -> None:
    ServiceInstance(world, "ServiceInstance")
    world.content = vim.ServiceInstanceContent(rootFolder=world.root.ref, about=about(world, host=world.standalone))
    for field, (type_name, on_vcenter, on_esxi) in _SINGLETONS.items():
        setattr(world.content, field, Managed(world, on_esxi if world.standalone else on_vcenter, type_name).ref)


@on_start
def _publish_custom_fields(world: World) -> None:
    if not world.standalone:
        world.content.customFieldsManager = CustomFieldsManager(world, "CustomFieldsManager").ref


@method("RetrieveServiceContent", anonymous=True)
def retrieve_service_content(context: Context, instance: Managed) -> Any:
    return context.world.content


@method("CurrentTime")
def current_time(context: Context, instance: Managed) -> Any:
    return now()


@method("Login", anonymous=True)
def login(context: Context, manager: Managed, user_name: str, password: str) -> Any:
    if context.login or (user_name.lower(), password) != (USER, PASSWORD):  # a session cannot log in twice
        raise vim.fault.InvalidLogin(msg="Cannot complete login due to an incorrect user name or password.")
    context.login = Session(context.world)
    return context.login.info


@method("Logout")
def logout(context: Context, manager: Managed) -> None:
    context.session.end()


@method("SessionIsActive")
def session_is_active(context: Context, manager: Managed, session_id: str) -> bool:
    return any(session.info.key == session_id for session in context.world.sessions.values())
