---
# What the scenarios have in common. Each one declares its cluster, and a change for day two, in vars/cluster.yml.
prerun: false
provisioner:
  playbooks:
    converge: ../stages/converge.yml
    side_effect: ../stages/day_two.yml
    verify: ../stages/verify.yml
    cleanup: ../stages/take_down.yml
    destroy: ../stages/destroy.yml
scenario:
  test_sequence: [destroy, check, converge, idempotence, side_effect, verify, cleanup, destroy]
