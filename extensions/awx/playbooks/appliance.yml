---
- name: Look at what the job was given
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Refuse to apply what nobody has checked
      ansible.builtin.fail:
        msg: No check job has passed on appliance_plan_id, so nothing is approved.
      when: approval_required | default(false) | bool and not appliance_plan_id | default('')

    - name: Refuse a password that no property takes
      ansible.builtin.fail:
        msg: Say which property takes the password.
      when: survey_password | default('') != '' and survey_password_property | default('') | trim == ''

# A survey has no lists, dicts or booleans, so its answers are turned into the playbook's variables here.
- name: Deploy an appliance, or keep it as stated
  ansible.builtin.import_playbook: spindle.virt.appliance
  vars:
    __survey_secret: "{{ {survey_password_property | trim: survey_password} if survey_password | default('') else {} }}"
    appliance_networks: "{{ survey_networks | default('', true) | from_yaml | default({}, true) }}"
    appliance_properties: "{{ survey_properties | default('', true) | from_yaml | default({}, true) | combine(__survey_secret) }}"
    appliance_options: "{{ survey_options | default('', true) | from_yaml | default({}, true) }}"
    appliance_expected_plan_id: "{{ appliance_plan_id if approval_required | default(false) | bool else '' }}"
