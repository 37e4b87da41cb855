---
- name: Look at the nodes
  spindle.virt.cluster_layout:
    declaration: "{{ __clustered_vms_declaration }}"
  register: __clustered_vms_look

- name: List the steps
  ansible.builtin.set_fact:
    __clustered_vms_steps: "{{ __clustered_vms_declaration | spindle.virt.cluster_steps(__clustered_vms_look.layout) }}"
  no_log: true # they hold user_data; for the same reason the loops below are over numbers

- name: Plan every step, so that a mistake in the last stops the first
  ansible.builtin.include_tasks:
    file: step.yml
    apply:
      check_mode: true
  loop: "{{ range(__clustered_vms_steps | length) | list }}"
  loop_control:
    loop_var: __clustered_vms_number
  vars:
    __clustered_vms_planning: true

- name: Keep the plan
  ansible.builtin.set_fact:
    __clustered_vms_ids: "{{ __clustered_vms_results | map(attribute='plan_id') }}"
    clustered_vms_result: "{{ __clustered_vms_results | spindle.virt.cluster_result }}"

- name: Refuse a plan other than the approved one
  ansible.builtin.fail:
    msg: |-
      The plan is now {{ clustered_vms_result.plan_id }}, not the approved {{ __clustered_vms_approved }}, so nothing was changed.
      Check again, and approve this plan:
      {{ clustered_vms_result.plan | join(__clustered_vms_newline) or 'nothing to do' }}
  when: __clustered_vms_approved not in ['', clustered_vms_result.plan_id]

- name: Carry the plan out
  when:
    - not __clustered_vms_look.check_mode
    - clustered_vms_result.changed or __clustered_vms_waits
  block:
    - name: Apply every step
      ansible.builtin.include_tasks: step.yml
      loop: "{{ range(__clustered_vms_steps | length) | list }}"
      loop_control:
        loop_var: __clustered_vms_number
      vars:
        __clustered_vms_planning: false
  always:
    - name: Keep what was done
      ansible.builtin.set_fact:
        clustered_vms_result: "{{ __clustered_vms_results | spindle.virt.cluster_result }}"
