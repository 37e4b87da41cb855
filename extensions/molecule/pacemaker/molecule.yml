---
scenario:
  name: pacemaker
