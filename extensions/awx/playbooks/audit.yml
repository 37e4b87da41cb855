---
# AWX offers only playbooks that lie in a project.
- name: Audit the shared storage of vSphere VMs
  ansible.builtin.import_playbook: spindle.virt.audit
