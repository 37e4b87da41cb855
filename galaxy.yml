---
namespace: spindle
name: virt
version: 1.1.0
readme: README.md
authors:
  - The spindle.virt contributors
description: Raw LUNs, shared disks, disk order and OVF appliances on vSphere, Cloud Director, GCE and Huawei Cloud
license:
  - GPL-3.0-or-later
tags: [cloud, infrastructure, storage, vmware, gcp, huawei]
repository: https://spindle-virt.example/spindle.virt
build_ignore:
  - .ansible
  - .ansible-lint
  - .ci
  - .coverage
  - .dev
  - .gitignore
  - .hypothesis
  - .venv*
  - .*_cache
  - build
  - Makefile
  - pyproject.toml
  - tests
  - tools
  - "*.tar.gz"
