---
galaxy_info:
  author: The spindle.virt contributors
  description: Finds each disk inside the guest by its serial and gives it a lasting name
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies: []
