---
vsphere:
  clusters: [{name: production}]
  hosts: [{name: "esx{n}.example.com", count: 2}]
  datastores: [{name: san01}]
  networks: [{name: databases}]
  templates:
    - {name: win2022, guest_id: windows2019srvNext_64Guest, controller: lsilogic_sas}
  luns:
    - {id: naa.624a93700000000000000000000000a1, size: 1GB}
    - {id: naa.624a93700000000000000000000000a2, size: 2TB}
