#!/bin/busybox sh
# A trial without memshift: no agent, container, sampler or snapshot. trial.sh holds the schedule.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
POOL=/cgroup/pool

pool() {
    echo +memory +io > /cgroup/cgroup.subtree_control
    mkdir $POOL
    echo +memory +io > $POOL/cgroup.subtree_control
    echo "$1" > $POOL/memory.max
}

# hold TENANT DISK_SPEED COMMAND: fio stops itself once it is ready.
hold() {
    mkdir "$POOL/$1"
    echo "$(cat "/sys/block/${data#/dev/}/dev") rbps=$2 wbps=$2" > "$POOL/$1/io.max"
    in_root='mount -o bind "/disk/$0" /new/data && echo $$ > "/$0.pid" && exec chroot /new /bin/sh -c "cd /data; $1"'
    unshare -m sh -c "$in_root" "$1" "$3" > "/$1.out" && echo "bare: fio ended well" &
    until grep -qs ') T' "/proc/$(cat "/$1.pid" 2>/dev/null)/stat"; do
        kill -0 $! || poweroff -f
        sleep 0.05
    done
}

# release TENANT SECOND
release() {
    sleep "$2"
    cat "/$1.pid" > "$POOL/$1/cgroup.procs"
    kill -CONT "$(cat "/$1.pid")"
}

mkdir -p /dev /proc /sys /cgroup /new /disk
/bin/busybox mount -t proc proc /proc
mount -t devtmpfs dev /dev
mount -t sysfs sys /sys
mount -t cgroup2 cgroup2 /cgroup
for module in /modules/*.ko; do insmod "$module"; done
until root=$(findfs LABEL=memshift-root) && data=$(findfs LABEL=memshift-data); do sleep 0.01; done 2>/dev/null
mount -t ext4 -o noatime,ro "$root" /new
mount -t ext4 -o noatime,noinit_itable "$data" /disk
for folder in dev proc sys; do mount -o bind /$folder /new/$folder; done
mount -t tmpfs tmp /new/tmp
. /trial.sh
wait
poweroff -f
