---
# docs/lab.md describes the variables. roles/node/defaults has their defaults.
- name: Turn a Debian or Ubuntu machine into a memshift node
  hosts: all
  gather_facts: false
  become: "{{ not site_image }}"
  vars:
    ansible_pipelining: true
    ansible_host_key_checking: true
    # Each entry has a name, Debian packages and files. See roles/workloads.
    memshift_workloads: []
    # True where the machine is a folder that will become a guest's disk.
    site_image: "{{ memshift_image | default(false) | bool }}"
    site_restore: "{{ memshift_restore | default(false) | bool }}"
  roles:
    - role: guard
      when: not site_image
    - role: agent
      when: not site_restore
    - role: containers
      when: not site_restore
    # Into the node's own root, for work by hand. Trials use the images that the role `bundles` brings.
    - role: workloads
      when: not site_restore and (site_image or memshift_workloads | length > 0)
    - role: guest_image
      when: site_image
    - role: node
      when: not site_image
    - role: bundles
      when: not site_image and not site_restore
