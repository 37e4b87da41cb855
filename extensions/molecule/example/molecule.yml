---
# Copy this directory to test a role of your own. It needs nothing outside itself but the installed collection.
prerun: false
provisioner:
  env:
    # Your role may be in the project's roles directory, or be the project itself.
    ANSIBLE_ROLES_PATH: ${MOLECULE_PROJECT_DIRECTORY}/roles:${MOLECULE_PROJECT_DIRECTORY}/..:~/.ansible/roles
  playbooks:
    converge: converge.yml
    verify: verify.yml
    destroy: destroy.yml
scenario:
  test_sequence: [destroy, converge, idempotence, verify, destroy]
