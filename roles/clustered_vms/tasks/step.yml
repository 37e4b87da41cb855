---
- name: Take one step
  vars:
    __clustered_vms_step: "{{ __clustered_vms_steps[__clustered_vms_number] }}"
    __clustered_vms_arguments: "{{ __clustered_vms_step.arguments }}"
    __clustered_vms_earlier: "{{ __clustered_vms_results if __clustered_vms_number else [] }}"
    __clustered_vms_foreseen: "{{ __clustered_vms_results[-1].foreseen if __clustered_vms_number else {} }}"
  block:
    # The module is vm, vm_anti_affinity, vm_disk, vm_rdm or host_lun.
    - name: "{{ ('Plan: ' if __clustered_vms_planning else 'Apply: ') ~ __clustered_vms_step.title }}"
      action: "spindle.virt.{{ __clustered_vms_step.module }}"
      args:
        vms: "{{ __clustered_vms_arguments.vms | default(omit) }}"
        state: "{{ __clustered_vms_arguments.state | default(omit) }}"
        rule: "{{ __clustered_vms_arguments.rule | default(omit) }}"
        disks: "{{ __clustered_vms_arguments.disks | default(omit) }}"
        luns: "{{ __clustered_vms_arguments.luns | default(omit) }}"
        perennially_reserved: "{{ __clustered_vms_arguments.perennially_reserved | default(omit) }}"
        path_policy: "{{ __clustered_vms_arguments.path_policy | default(omit) }}"
        allow_power_off: "{{ __clustered_vms_arguments.allow_power_off | default(omit) }}"
        allow_cluster_outage: "{{ __clustered_vms_arguments.allow_cluster_outage | default(omit) }}"
        force: "{{ __clustered_vms_arguments.force | default(omit) }}"
        shutdown_timeout: "{{ __clustered_vms_arguments.shutdown_timeout | default(omit) }}"
        foreseen: "{{ __clustered_vms_foreseen if __clustered_vms_planning else omit }}"
        expected_plan_id: "{{ omit if __clustered_vms_planning or not __clustered_vms_approved else __clustered_vms_ids[__clustered_vms_number] }}"
      register: __clustered_vms_last
      # Before a real run the plan is silent, or every change would be counted and shown twice.
      changed_when:
        - __clustered_vms_last is changed
        - __clustered_vms_look.check_mode or not __clustered_vms_planning
  always:
    - name: Keep the result
      ansible.builtin.set_fact:
        __clustered_vms_results: "{{ [__clustered_vms_earlier, __clustered_vms_last] | flatten(levels=1) }}"
