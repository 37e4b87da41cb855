---
# Ansible would take a relative path from the playbook's directory, which is inside the collection.
__spindle_path_names: [VMWARE_CA_PATH, VCD_CA_PATH, GCP_CA_PATH, HW_CA_PATH, GCP_SERVICE_ACCOUNT_FILE]
__spindle_paths: "{{ dict(__spindle_path_names | zip(query('ansible.builtin.env', *__spindle_path_names))) | spindle.virt.absolute_paths }}"
