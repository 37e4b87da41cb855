---
scenario:
  name: oracle_rac
