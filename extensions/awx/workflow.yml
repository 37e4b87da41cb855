---
# The nodes of the workflow round the job template `item`.
spindle_awx_nodes:
  - identifier: check
    job_type: check
    unified_job_template:
      type: job_template
      name: "{{ item.name }}"
      organization: {name: "{{ spindle_awx_organization }}"}
    related:
      success_nodes: [{identifier: approve}]
  - identifier: approve
    unified_job_template:
      type: workflow_approval
      name: "Approve the plan of {{ item.name }}"
      description: The check job's output shows the plan. If the plan is another by the time of applying, nothing is changed.
    related:
      success_nodes: [{identifier: apply}]
  - identifier: apply
    job_type: run
    extra_data: {approval_required: true}
    unified_job_template:
      type: job_template
      name: "{{ item.name }}"
      organization: {name: "{{ spindle_awx_organization }}"}
