---
# Put the collection's tarball beside this file as spindle-virt.tar.gz, then: ansible-builder build --tag spindle-virt
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core~=2.21.0
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: collections/spindle-virt.tar.gz
        type: file
additional_build_files:
  - src: spindle-virt.tar.gz
    dest: collections
