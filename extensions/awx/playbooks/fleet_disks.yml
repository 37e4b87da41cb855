---
# A slice holds an arbitrary part of the inventory, so each task names one VM. That also keeps it from creating
# a shared disk, which needs the whole cluster in one task.
- name: Give each VM the disks that its variable fleet_disks lists
  hosts: all
  gather_facts: false
  become: false
  module_defaults:
    group/spindle.virt.all: "{{ fleet_connection | default({}, true) }}"
  tasks:
    - name: Bring the VM's disks in line
      spindle.virt.vm_disk:
        name: "{{ fleet_vm_name | default(inventory_hostname) }}"
        disks: "{{ fleet_disks }}"
      delegate_to: localhost
      when: fleet_disks is defined
      register: __fleet

    # AWX merges the slices' artifacts by top-level key, so each slice needs a key of its own.
    - name: Pass the changes on to later jobs
      ansible.builtin.set_stats:
        data: "{{ {'fleet_changes_' ~ awx_job_id | default(0): {inventory_hostname: __fleet.changes}} }}"
      when: fleet_disks is defined
