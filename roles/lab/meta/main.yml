---
galaxy_info:
  author: The spindle.virt contributors
  description: Starts and stops a simulated vSphere, Cloud Director, GCE or Huawei Cloud
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies: []
