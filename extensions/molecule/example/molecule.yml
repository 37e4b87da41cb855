---
# Copy this directory to test a role of your own. It needs nothing outside itself but the installed collection.
prerun: false
provisioner:
  playbooks:
    converge: converge.yml
    verify: verify.yml
    destroy: destroy.yml
scenario:
  test_sequence: [destroy, converge, idempotence, verify, destroy]
