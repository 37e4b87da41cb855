---
# Creates the objects of this directory in AWX. docs/awx.md lists the variables.
- name: Set AWX up for spindle.virt
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [workflow.yml]
  vars:
    __templates: "{{ lookup('ansible.builtin.file', 'job_templates.yml') | from_yaml }}"
    __survey: {name: "{{ item.name }}", description: "{{ item.description }}", spec: "{{ item.questions }}"}
  tasks:
    # Included at run time, so that Galaxy's syntax check does not need the collection awx.awx.
    - name: Define everything
      ansible.builtin.include_tasks: tasks/define.yml
