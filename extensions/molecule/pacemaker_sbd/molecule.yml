---
scenario:
  name: pacemaker_sbd
