---
- name: Look at what the job was given
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Refuse to apply what nobody has checked
      ansible.builtin.fail:
        msg: No check job has passed on cluster_plan_id, so nothing is approved.
      when: approval_required | default(false) | bool and not cluster_plan_id | default('')

# A survey has no lists, dicts or booleans, so its answers are turned into the role's variables here.
- name: Build, change or take down a cluster
  ansible.builtin.import_playbook: spindle.virt.cluster
  vars:
    clustered_vms_nodes: "{{ survey_nodes | split(',') | map('trim') | select }}"
    clustered_vms_placement: "{{ survey_placement | default('', true) | from_yaml | default({}, true) }}"
    clustered_vms_node_defaults: "{{ survey_node_defaults | default('', true) | from_yaml | default({}, true) }}"
    clustered_vms_shared_luns: "{{ survey_shared_luns | default('', true) | replace(',', '\n') | split('\n') | map('trim') | select }}"
    clustered_vms_shared_disks: "{{ survey_shared_disks | default('', true) | from_yaml | default([], true) }}"
    clustered_vms_allow_power_off: "{{ survey_downtime | default('', true) in ['one node at a time', 'the whole cluster'] }}"
    clustered_vms_allow_cluster_outage: "{{ survey_downtime | default('', true) == 'the whole cluster' }}"
    clustered_vms_expected_plan_id: "{{ cluster_plan_id if approval_required | default(false) | bool else '' }}"
