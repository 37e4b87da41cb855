---
# A template with `workflow` also gets a check, approve, apply workflow of that name, with the same survey.
- name: "spindle.virt: cluster"
  description: Builds, changes or takes down the nodes of a cluster with shared storage.
  playbook: cluster.yml
  workflow: "spindle.virt: cluster, with approval"
  questions:
    - question_name: Platform
      variable: cluster_provider
      type: multiplechoice
      choices: [vsphere, vcd, gce, huawei]
      default: vsphere
      required: true
    - question_name: Kind of cluster
      variable: clustered_vms_profile
      type: multiplechoice
      choices: [wsfc, oracle_rac, pacemaker, pacemaker_sbd]
      required: true
    - question_name: Nodes
      question_description: The VMs' names, separated by commas.
      variable: survey_nodes
      type: text
      required: true
    - question_name: State
      question_description: present leaves the power alone; absent deletes the nodes and keeps the shared disks.
      variable: clustered_vms_state
      type: multiplechoice
      choices: [started, present, stopped, absent]
      default: started
      required: true
    - question_name: Template
      question_description: What missing nodes are made from.
      variable: clustered_vms_template
      type: text
      required: false
    - question_name: Placement
      question_description: "YAML, such as {cluster: cluster1, datastore: vmfs1}"
      variable: survey_placement
      type: textarea
      required: false
    - question_name: Hardware of each node
      question_description: "YAML, such as {cpus: 4, memory: 16GB}"
      variable: survey_node_defaults
      type: textarea
      required: false
    - question_name: Shared LUNs
      question_description: Their ids, one to a line. vSphere only.
      variable: survey_shared_luns
      type: textarea
      required: false
    - question_name: Shared disks
      question_description: "YAML, such as [{name: quorum, size: 1GB}]"
      variable: survey_shared_disks
      type: textarea
      required: false
    - question_name: Downtime allowed
      variable: survey_downtime
      type: multiplechoice
      choices: [none, one node at a time, the whole cluster]
      default: none
      required: true

- name: "spindle.virt: appliance"
  description: Deploys an OVF or OVA package, or keeps its VM as stated.
  playbook: appliance.yml
  workflow: "spindle.virt: appliance, with approval"
  questions:
    - question_name: Platform
      variable: appliance_provider
      type: multiplechoice
      choices: [vsphere, vcd]
      default: vsphere
      required: true
    - question_name: Name of the VM
      variable: appliance_name
      type: text
      required: true
    - question_name: Package
      question_description: The URL of an .ova or .ovf. An existing VM needs none.
      variable: appliance_src
      type: text
      required: false
    - question_name: Checksum
      question_description: Such as sha256:9f86... It ties the approval to one file.
      variable: appliance_checksum
      type: text
      required: false
    - question_name: Deployment option
      variable: appliance_deployment_option
      type: text
      required: false
    - question_name: Networks
      question_description: "YAML, the platform's network for each of the package's, such as {Management: VM Network}"
      variable: survey_networks
      type: textarea
      required: false
    - question_name: Properties
      question_description: "YAML, such as {guestinfo.hostname: gateway1}. AWX shows this answer, so put no secret here."
      variable: survey_properties
      type: textarea
      required: false
    - question_name: Property that takes the password
      variable: survey_password_property
      type: text
      required: false
    - question_name: Password
      variable: survey_password
      type: password
      required: false
    - question_name: Other options of ovf_deploy
      question_description: "YAML, such as {cluster: cluster1, datastore: vmfs1, cpus: 4}"
      variable: survey_options
      type: textarea
      required: false

- name: "spindle.virt: audit"
  description: Finds the guest clusters on vSphere, and what is wrong with their shared storage. It changes nothing.
  playbook: audit.yml
  questions:
    - question_name: vSphere cluster
      variable: audit_cluster
      type: text
      required: true
    - question_name: Fail the job on
      variable: audit_fail_on
      type: multiplechoice
      choices: [never, error, warning]
      default: error
      required: true

- name: "spindle.virt: fleet disks"
  description: Gives each VM of an inventory the private disks that its variable fleet_disks lists. It can be sliced.
  playbook: fleet_disks.yml
  per_host: true
  questions: []
