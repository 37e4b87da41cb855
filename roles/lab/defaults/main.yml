---
lab_state: started
lab_providers: [vsphere]
lab_estate: ""
lab_directory: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') or '~/.ansible/tmp' }}/spindle-lab"
lab_lifetime_minutes: 60
