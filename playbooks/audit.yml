---
# ansible-playbook spindle.virt.audit -e audit_cluster=cluster1
# docs/audit.md lists the variables. The login comes from VMWARE_HOST, VMWARE_USER and VMWARE_PASSWORD.
- name: Audit the shared storage of vSphere VMs
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [vars/paths.yml]
  environment: "{{ __spindle_paths }}"
  vars:
    # Ansible would take a relative path from this playbook's directory, which is inside the collection.
    __audit_target: "{{ audit_report | default('.', true) | trim | expanduser | realpath }}"
    __audit_path: "{{ __audit_target ~ '/shared-storage-audit.html' if __audit_target is directory else __audit_target }}"
    __audit_vms: "{{ audit_vms.split(',') | map('trim') | select if audit_vms is string else audit_vms }}"
    __audit_fail_on: "{{ audit_fail_on | default('never', true) | trim | lower }}"
    __audit_failing: {never: [], error: [error], warning: [error, warning]}
    __audit_errors: "{{ __audit.findings | selectattr('severity', '==', 'error') | length }}"
    __audit_warnings: "{{ __audit.findings | selectattr('severity', '==', 'warning') | length }}"
    __audit_summary: >-
      Clusters: {{ __audit.clusters | length }}. Errors: {{ __audit_errors }}. Warnings: {{ __audit_warnings }}.
      Report: {{ __audit_path }}
  tasks:
    - name: Check audit_fail_on
      ansible.builtin.assert:
        that: __audit_fail_on in __audit_failing
        fail_msg: "audit_fail_on is '{{ __audit_fail_on }}'. Choose from: never, error, warning."
        quiet: true

    - name: Find who shares what
      spindle.virt.shared_storage_info:
        cluster: "{{ audit_cluster | default(omit, true) }}"
        vms: "{{ __audit_vms if audit_vms | default('') else omit }}"
        datacenter: "{{ audit_datacenter | default(omit, true) }}"
        profile: "{{ audit_profile | default(omit, true) }}"
        validate_certs: "{{ audit_validate_certs | default(true) }}"
        ca_path: "{{ ({'ca_path': audit_ca_path | default('')} | spindle.virt.absolute_paths).ca_path or omit }}"
      register: __audit

    - name: Write the report
      ansible.builtin.template:
        src: audit.html.j2
        dest: "{{ __audit_path }}"
        mode: "0640"
      diff: false

    - name: Pass the results on
      ansible.builtin.set_stats:
        aggregate: false
        data:
          audit_report_path: "{{ __audit_path }}"
          audit_errors: "{{ __audit_errors }}"
          audit_warnings: "{{ __audit_warnings }}"
          audit_findings: "{{ __audit.findings }}"
          audit_role_variables: "{{ __audit.clusters | map(attribute='role_variables') }}"

    - name: Sum up
      ansible.builtin.assert:
        that: __audit.findings | selectattr('severity', 'in', __audit_failing[__audit_fail_on]) | length == 0
        success_msg: "{{ __audit_summary }}"
        fail_msg: "{{ __audit_summary }}"
