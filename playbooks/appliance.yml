---
# ansible-playbook spindle.virt.appliance -e appliance_name=gateway1 -e appliance_src=gateway.ova
# docs/awx.md lists the variables. The login comes from the environment, or from appliance_connection.
- name: Deploy an appliance, or keep it as stated
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [vars/paths.yml]
  environment: "{{ __spindle_paths }}"
  vars:
    __appliance_named:
      name: "{{ appliance_name | default('') }}"
      src: "{{ appliance_src | default('', true) | trim }}"
      checksum: "{{ appliance_checksum | default('') }}"
      deployment_option: "{{ appliance_deployment_option | default('') }}"
      networks: "{{ appliance_networks | default({}) }}"
      properties: "{{ appliance_properties | default({}) }}"
      provider: "{{ appliance_provider | default('') }}"
      expected_plan_id: "{{ appliance_expected_plan_id | default('', true) | string }}"
  module_defaults:
    group/spindle.virt.all: "{{ appliance_connection | default({}, true) | spindle.virt.absolute_paths }}"
    spindle.virt.ovf_deploy: >-
      {{ appliance_options | default({}, true) | combine(__appliance_named | dict2items | selectattr('value') | items2dict)
      | spindle.virt.absolute_paths }}
  tasks:
    - name: Bring the appliance in line
      spindle.virt.ovf_deploy:
      register: __appliance

    - name: Show the plan's id
      ansible.builtin.debug:
        msg: "plan_id: {{ __appliance.plan_id }}"

    - name: Pass the result on to later jobs
      ansible.builtin.set_stats:
        aggregate: false
        data:
          appliance_plan_id: "{{ __appliance.plan_id }}"
          appliance_result:
            changed: "{{ __appliance.changed }}"
            changes: "{{ __appliance.changes }}"
            vms: "{{ __appliance.vms }}"
