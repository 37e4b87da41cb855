---
galaxy_info:
  author: The spindle.virt contributors
  description: Builds, changes and takes down the nodes of a cluster with shared storage
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies: []
