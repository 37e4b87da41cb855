---
# What the scenarios have in common. Each one declares its cluster, and a change for day two, in vars/cluster.yml.
prerun: false
provisioner:
  playbooks:
    converge: ../shared/converge.yml
    side_effect: ../shared/day_two.yml
    verify: ../shared/verify.yml
    cleanup: ../shared/take_down.yml
    destroy: ../shared/destroy.yml
scenario:
  test_sequence: [destroy, check, converge, idempotence, side_effect, verify, cleanup, destroy]
