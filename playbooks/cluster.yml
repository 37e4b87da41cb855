---
# Takes the variables of the role clustered_vms. The login comes from the environment, or from cluster_connection,
# a dict of connection options. cluster_provider is short for its key `provider`.
- name: Build, change or take down a cluster
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [vars/paths.yml]
  environment: "{{ __spindle_paths }}"
  vars:
    __cluster_connection: "{{ {'provider': cluster_provider | default('vsphere', true)} | combine(cluster_connection | default({}, true)) }}"
  module_defaults:
    group/spindle.virt.all: "{{ __cluster_connection | spindle.virt.absolute_paths }}"
  tasks:
    - name: Bring the cluster in line with its declaration
      ansible.builtin.import_role:
        name: spindle.virt.clustered_vms

    - name: Show the shared disks
      ansible.builtin.debug:
        msg: "{{ clustered_vms_result.vms | spindle.virt.shared_disk_table }}"
      when: clustered_vms_result.vms | length > 0

    - name: Show the plan
      ansible.builtin.debug:
        msg: "{{ clustered_vms_result.plan + ['plan_id: ' ~ clustered_vms_result.plan_id] }}"

    - name: Pass the result on to later jobs
      ansible.builtin.set_stats:
        aggregate: false
        data:
          cluster_plan_id: "{{ clustered_vms_result.plan_id }}"
          cluster_result: "{{ clustered_vms_result }}"
