---
- name: "{{ 'Stop the lab' if lab_state == 'stopped' else 'Start the lab' }}"
  ansible.builtin.command:
    argv: ["{{ ansible_playbook_python }}", -P, -m, spindle_lab.background]
    stdin: "{{ __lab_request | to_json }}"
  environment:
    PYTHONPATH: "{{ [__lab_source, lookup('ansible.builtin.env', 'PYTHONPATH')] | select | join(':') }}"
  delegate_to: localhost
  become: false
  run_once: true # noqa: run-once[task]
  check_mode: false
  register: __lab_answer
  changed_when: __lab_answer.rc == 0 and (__lab_answer.stdout | from_json).changed

- name: Keep the variables that lead to the lab
  ansible.builtin.set_fact:
    lab_environment: "{{ (__lab_answer.stdout | from_json).environment }}"
  when: lab_state == 'started'
