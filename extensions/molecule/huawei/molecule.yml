---
scenario:
  name: huawei
