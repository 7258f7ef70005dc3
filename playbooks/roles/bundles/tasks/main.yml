---
- name: Install QEMU, for schedules that run in guests
  ansible.builtin.apt:
    name: [qemu-system-x86]
    install_recommends: false
  when: memshift_guests | default(false) | bool

# A campaign brings what it finds missing, in the same form. This does it ahead of time.
- name: Bring the workloads' images, their data and the candidate kernels
  when: memshift_schedules | default([]) | length + memshift_kernels | default([]) | length > 0
  block:
    - name: Build them
      ansible.builtin.set_fact:
        bundles_built: "{{ lookup('memshift_bundles', memshift_schedules | default([]), memshift_kernels | default([])) }}"

    - name: Install the node helper
      ansible.builtin.copy:
        src: "{{ bundles_built.helper }}"
        dest: /opt/memshift/helper.pyz
        mode: "0644"

    - name: Ask which are missing
      ansible.builtin.command:
        argv: "{{ ['python3', '/opt/memshift/helper.pyz', 'missing'] + bundles_built.files | list }}"
      register: bundles_missing
      changed_when: false

    - name: Copy them
      ansible.builtin.copy:
        src: "{{ bundles_built.files[item.key] }}"
        dest: "{{ item.value }}"
        mode: "0600"
      loop: "{{ bundles_missing.stdout | default('{}', true) | from_json | dict2items }}"

    - name: Unpack them, and make the kernels ready to boot
      ansible.builtin.command:
        argv: "{{ ['python3', '/opt/memshift/helper.pyz', 'install'] + bundles_built.files | list }}"
      changed_when: bundles_missing.stdout | from_json | length > 0
