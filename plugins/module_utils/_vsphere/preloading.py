"""Importing this loads what every vSphere task needs. Done before Ansible forks, that is once and not in each task."""

from pyVmomi import vim

from . import provider  # noqa: F401

# pyVmomi builds a type at its first use, and these are the costly ones.
MANAGERS = [each.type for each in vim.ServiceInstanceContent._GetPropertyList()]
ENTITIES = [vim.VirtualMachine, vim.HostSystem, vim.Datastore, vim.Datacenter, vim.ClusterComputeResource, vim.Task]
