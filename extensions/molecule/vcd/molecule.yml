---
scenario:
  name: vcd
