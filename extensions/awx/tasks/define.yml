---
- name: Define the credential types
  awx.awx.credential_type:
    name: "{{ item.name }}"
    description: "{{ item.description }}"
    kind: "{{ item.kind }}"
    inputs: "{{ item.inputs }}"
    injectors: "{{ item.injectors }}"
  loop: "{{ lookup('ansible.builtin.file', 'credential_types.yml') | from_yaml }}"
  loop_control:
    label: "{{ item.name }}"

- name: Define the job templates
  awx.awx.job_template:
    name: "{{ item.name }}"
    description: "{{ item.description }}"
    organization: "{{ spindle_awx_organization }}"
    project: "{{ spindle_awx_project }}"
    playbook: "{{ [spindle_awx_directory | default('extensions/awx/playbooks'), item.playbook] | path_join }}"
    inventory: "{{ spindle_awx_inventory }}"
    execution_environment: "{{ spindle_awx_execution_environment }}"
    credentials: "{{ spindle_awx_credentials | default(omit) }}"
    diff_mode: true
    ask_job_type_on_launch: true
    ask_variables_on_launch: "{{ 'workflow' in item }}"
    ask_inventory_on_launch: "{{ 'per_host' in item }}"
    ask_limit_on_launch: "{{ 'per_host' in item }}"
    # Every slice would run a play for localhost in full.
    job_slice_count: "{{ spindle_awx_slices | default(1) if 'per_host' in item else 1 }}"
    survey_enabled: "{{ item.questions | length > 0 }}"
    survey_spec: "{{ __survey if item.questions else omit }}"
  loop: "{{ __templates }}"
  loop_control:
    label: "{{ item.name }}"

- name: Define the workflows
  awx.awx.workflow_job_template:
    name: "{{ item.workflow }}"
    description: "{{ item.description }}"
    organization: "{{ spindle_awx_organization }}"
    survey_enabled: true
    survey_spec: "{{ __survey }}"
    workflow_nodes: "{{ spindle_awx_nodes }}"
  loop: "{{ __templates | selectattr('workflow', 'defined') }}"
  loop_control:
    label: "{{ item.workflow }}"
