---
scenario:
  name: wsfc
