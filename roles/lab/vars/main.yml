---
__lab_source: "{{ role_path }}/../../extensions/lab"
__lab_request:
  state: "{{ lab_state }}"
  providers: "{{ lab_providers }}"
  estate: "{{ lab_estate }}"
  directory: "{{ lab_directory }}"
  lifetime_minutes: "{{ lab_lifetime_minutes }}"
