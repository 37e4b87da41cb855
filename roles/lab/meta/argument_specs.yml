---
argument_specs:
  main:
    short_description: Start or stop the simulated platforms
    description:
      - The lab runs in the background on the controller, and listens on the loopback address only. It starts in check mode too.
      - The fact C(lab_environment) holds the variables that lead the modules to it. Give it to a block as its C(environment).
        It also blanks the providers' variables that you have set for real services.
      - A lab that is running stays as it is, so several playbooks can share one.
    options:
      lab_state:
        description: V(stopped) ends the lab, and all that it holds is gone.
        type: str
        choices: [started, stopped]
        default: started
      lab_providers:
        description: The platforms to simulate.
        type: list
        elements: str
        choices: [vsphere, vcd, gce, huawei]
        default: [vsphere]
      lab_estate:
        description: A YAML file of what the lab holds at its start, relative to the playbook. Unset, it holds the default estate.
        type: str
        default: ""
      lab_directory:
        description:
          - Tells one lab from another, and holds its log of requests, C(requests.jsonl), while it runs.
          - The default is C(spindle-lab) in molecule's ephemeral directory, or else in C(~/.ansible/tmp).
        type: str
      lab_lifetime_minutes:
        description: The lab ends by itself after this time, in case that nothing stops it.
        type: int
        default: 60
