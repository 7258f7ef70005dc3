---
- name: Check the variables
  ansible.builtin.assert:
    that:
      - node_huge_pages in ['', 'always', 'madvise', 'never']
      - node_data_dir is match('/.')
      - node_data_disk == '' or node_data_disk is match('/dev/')
      - node_boot_seconds | int > 0
    fail_msg: >-
      memshift_huge_pages is always, madvise or never; memshift_data_dir is an absolute path; memshift_data_disk is
      under /dev; and memshift_boot_seconds is a positive number
    quiet: true

- name: Install what unpacks bundles and makes an initramfs
  ansible.builtin.apt:
    name: [e2fsprogs, initramfs-tools, kmod, zstd]
    install_recommends: false

- name: Format the data disk, if it is blank
  ansible.builtin.command:
    argv: [sh, -s, "{{ node_data_disk }}", "{{ node_data_dir }}"]
    stdin: "{{ lookup('file', 'data-disk.sh') }}"
  when: node_data_disk != ''
  register: node_disk
  changed_when: "'formatted' in node_disk.stdout"

- name: Make the settings' folders
  ansible.builtin.command:
    argv: [mkdir, -pv, /etc/memshift, /etc/systemd/system/-.slice.d, "{{ node_data_dir }}"]
  register: node_folders
  changed_when: node_folders.stdout != ''

- name: Write the settings
  ansible.builtin.template:
    src: "{{ item.src }}"
    dest: "{{ item.dest }}"
    mode: "{{ item.mode }}"
  loop: "{{ node_files }}"
  loop_control:
    label: "{{ item.dest }}"
  register: node_written

# By what the machine shows, and not by a handler, so that a run that was cut off is made good by the next.
- name: Put the settings in force # noqa: command-instead-of-module
  ansible.builtin.shell: |
    set -e
    if ! grep -q memshift_once /boot/grub/grub.cfg || [ /etc/grub.d/42_memshift -nt /boot/grub/grub.cfg ]; then
      update-grub
      touch /boot/grub/grub.cfg
      echo changed
    fi
    if {{ (node_written is changed) | lower }} || ! cmp -s /etc/memshift/node.conf /run/memshift-node/node.conf; then
      systemctl enable memshift-node memshift-fallback
      systemctl restart memshift-node || { journalctl -u memshift-node -n 5 -o cat >&2; exit 1; }
      echo changed
    fi
  register: node_in_force
  changed_when: "'changed' in node_in_force.stdout"
