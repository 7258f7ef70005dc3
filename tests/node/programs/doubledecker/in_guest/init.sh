#!/bin/busybox sh
# Mounts the disks, and hands the second serial line to a shell.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin PYTHONPATH=/run/memshift/agent

if [ "$1" != on-root ]; then
    mkdir -p /dev /proc /new
    /bin/busybox mount -t proc proc /proc
    mount -t devtmpfs dev /dev
    for module in /modules/*.ko; do [ ! -e "$module" ] || insmod "$module"; done
    until root=$(findfs LABEL=memshift-root) && DISK=$(findfs LABEL=data); do sleep 0.05; done 2> /dev/null
    export DISK
    mount -t ext4 -o ro "$root" /new
    mount -t ext4 -o noatime "$DISK" /new/data
    mount -t sysfs sys /new/sys
    mount -t cgroup2 cgroup2 /new/sys/fs/cgroup
    mount -t tmpfs run /new/run
    cp -r /run/* /init /new/run/
    mount -o move /dev /new/dev
    mount -o move /proc /new/proc
    exec /bin/busybox switch_root /new /bin/sh /run/init on-root
fi

echo +memory +io > /sys/fs/cgroup/cgroup.subtree_control
# Shared programs are read here, so that no container is charged for them.
fio --version > /dev/null
cat /usr/bin/fio /usr/bin/cat /usr/bin/dash /usr/lib/x86_64-linux-gnu/libc.so.6 > /dev/null

within() { (echo 0 > "/sys/fs/cgroup/$1/cgroup.procs" && shift && exec "$@"); }   # CONTAINER COMMAND...

exec <> /dev/ttyS1 >&0 2>&0
stty raw -echo
echo status=0
while read -r command; do eval "$command" < /dev/null; done
