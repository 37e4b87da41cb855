---
guest_disks_names: []
guest_disks_timeout: 30
