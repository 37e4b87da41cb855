---
scenario:
  name: gce
