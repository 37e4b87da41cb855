"""Lookup, the property collector and logins in the vSphere lab."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pyVim.connect import SmartConnect
from pyVim.task import WaitForTask
from pyVmomi import SoapStubAdapter, vim, vmodl
from support.vsphere import Collector, fresh_lab


@pytest.fixture
def vc():
    with fresh_lab(vms=[{"name": "vm"}]) as client:
        yield client


def about(target, *paths, **options):
    wanted = Collector.PropertySpec(type=type(target), pathSet=list(paths), all=not paths)
    return Collector.FilterSpec(objectSet=[Collector.ObjectSpec(obj=target)], propSet=[wanted], **options)


def every_vm(vc, **options):
    descend = Collector.TraversalSpec(name="down", type=vim.Folder, path="childEntity")
    descend.selectSet = [Collector.SelectionSpec(name="down")]
    return Collector.FilterSpec(
        objectSet=[Collector.ObjectSpec(obj=vc.folder(), selectSet=[descend])],
        propSet=[Collector.PropertySpec(type=vim.VirtualMachine, pathSet=["name"])],
        **options,
    )


def retrieve(vc, spec, **options):
    return vc.content.propertyCollector.RetrievePropertiesEx([spec], Collector.RetrieveOptions(**options))


def test_every_property_of_every_entity_can_be_read(vc):
    vc.snapshot("vm")
    for name, entity in vc.all(vim.ManagedEntity):
        (found,) = retrieve(vc, about(entity)).objects
        assert {entry.name: entry.val for entry in found.propSet}["name"] == name


def test_names_repeat_across_folders_and_come_back_escaped():
    uuid = "42000000-0000-0000-0000-000000000001"
    with fresh_lab(vms=[{"name": "a/b%", "folder": folder, "uuid": uuid} for folder in ("prod", "test")]) as vc:
        index = vc.content.searchIndex
        twins = [index.FindByInventoryPath(f"/dc1/vm/{folder}/a%2Fb%25/") for folder in ("prod", "test")]
        assert [twin.name for twin in twins] == ["a%2fb%25"] * 2
        assert index.FindAllByUuid(None, uuid, True) == twins
        assert index.FindByUuid(None, twins[1].config.instanceUuid, True, True) == twins[1]
        assert index.FindByInventoryPath("dc1/vm/prod/a/b%") is index.FindChild(vc.folder(), "a%2fb%25") is None


def test_results_come_in_pages_whose_token_works_once():
    with fresh_lab(extra_vms=1100) as vc:
        collector, first = vc.content.propertyCollector, retrieve(vc, every_vm(vc))
        assert (len(first.objects), len(collector.ContinueRetrievePropertiesEx(first.token).objects)) == (100, 100)
        with pytest.raises(vmodl.fault.InvalidArgument):
            collector.ContinueRetrievePropertiesEx(first.token)
        assert len(retrieve(vc, every_vm(vc), maxObjects=5000).objects) == 1000
        assert list(vc.disks("extra-01100")) == ["scsi0:0"]


def test_a_vm_that_vanishes_during_a_scan_faults_it_unless_asked_otherwise(vc):
    strict, lenient = (
        retrieve(vc, every_vm(vc, reportMissingObjectsInResults=on), maxObjects=2) for on in (False, True)
    )
    vc.destroy("vm")
    with pytest.raises(vmodl.fault.ManagedObjectNotFound):
        vc.content.propertyCollector.ContinueRetrievePropertiesEx(strict.token)
    (gone,) = vc.content.propertyCollector.ContinueRetrievePropertiesEx(lenient.token).objects
    assert isinstance(gone.missingSet[0].fault, vmodl.fault.ManagedObjectNotFound)


def test_an_orphaned_vm_has_no_config():
    with fresh_lab(vms=[{"name": "vm", "connection_state": "orphaned"}]) as vc:
        (found,) = retrieve(vc, about(vc.vm("vm"), "config.hardware.device", "runtime.connectionState")).objects
        assert [(entry.name, entry.val) for entry in found.propSet] == [("runtime.connectionState", "orphaned")]


def test_what_the_lab_does_not_know_is_an_error(vc):
    with pytest.raises(vmodl.query.InvalidProperty):
        retrieve(vc, about(vc.datastore("vmfs1"), "info.vmfs"))
    with pytest.raises(vmodl.fault.NotImplemented, match="ResetVM_Task"):
        vc.vm("vm").ResetVM_Task()


def test_a_long_poll_returns_when_something_changes(vc):
    vm, collector = vc.vm("vm"), vc.content.propertyCollector.CreatePropertyCollector()
    collector.CreateFilter(about(vm, "runtime.powerState", "name"), False)
    version = collector.WaitForUpdatesEx("").version
    assert collector.WaitForUpdatesEx(version, Collector.WaitOptions(maxWaitSeconds=0)) is None
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(collector.WaitForUpdatesEx, version, Collector.WaitOptions(maxWaitSeconds=30))
        WaitForTask(vm.PowerOnVM_Task(), si=vc.si)
        (update,) = waiting.result().filterSet[0].objectSet
    assert [(entry.name, entry.val) for entry in update.changeSet] == [("runtime.powerState", "poweredOn")]


def test_users_of_one_cookie_take_each_others_updates_from_the_shared_collector(vc):
    twin = SmartConnect(**vc.address, sslContext=vc.tls, sessionId=vc.si._stub.GetSessionId())
    vc.content.propertyCollector.CreateFilter(about(vc.vm("vm"), "name"), False)
    version = vc.content.propertyCollector.WaitForUpdatesEx("").version
    assert twin.content.propertyCollector.WaitForUpdatesEx("").filterSet[0].objectSet[0].obj == vc.vm("vm")
    with pytest.raises(vmodl.query.InvalidCollectorVersion):
        vc.content.propertyCollector.WaitForUpdatesEx(version)


def test_a_wait_without_a_limit_outlasts_the_socket(vc):
    stub = SoapStubAdapter(**vc.address, version=vc.si._stub.version, sslContext=vc.tls, httpConnectionTimeout=0.2)
    stub.cookie = vc.si._stub.cookie
    with pytest.raises(TimeoutError):
        Collector("propertyCollector", stub).WaitForUpdatesEx("")


def test_an_expired_login_faults_calls_but_answers_property_reads(vc):
    vm = vc.vm("vm")
    vc.service.expire_sessions()
    with pytest.raises(vim.fault.NotAuthenticated):
        vm.PowerOnVM_Task()
    (found,) = retrieve(vc, about(vm, "name")).objects
    assert (found.propSet, type(found.missingSet[0].fault)) == ([], vim.fault.NotAuthenticated)
    assert (vc.content.sessionManager.currentSession, vc.service.open_sessions()) == (None, 0)
    with pytest.raises(vim.fault.InvalidLogin):
        vc.content.sessionManager.Login(vc.login["user"], "wrong")
    vc.content.sessionManager.Login(vc.login["user"], vc.login["pwd"])
    assert (vm.name, vc.service.open_sessions()) == ("vm", 1)


def test_a_missing_privilege_refuses_a_call_and_hides_search_results(vc):
    vm = vc.vm("vm")
    vc.service.deny("VirtualMachine.Interact.PowerOn", "System.Read")
    with pytest.raises(vim.fault.NoPermission):
        vm.PowerOnVM_Task()
    assert vc.content.searchIndex.FindByInventoryPath("dc1/vm/vm") is None
    vc.service.deny()
