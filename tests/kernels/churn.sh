# Create and remove cgroups and switch policies under pressure, for $1 seconds.
# The sizes are tiny and the shell seldom forks, since lockdep and KASAN make an emulated guest crawl.
churn() {
    add_swap
    make_pool 6M none
    leave_free 20
    touch /running /removals /switches
    for name in a b c; do repeat load $name & done
    for name in x y; do repeat come_and_go $name & done
    repeat switch_policy &
    repeat turn_knobs &
    for tenth in 1 2 3 4 5 6 7 8 9 10; do
        sleep $(($1 / 10))
        echo "$tenth/10: $(wc -l < /removals) removals, $(wc -l < /switches) switches"
    done
    rm /running
    wait
    awk '{ print $1 "=" $2 }' $POOL/memory.victim_stat
    echo "removals=$(wc -l < /removals) switches=$(wc -l < /switches)"
    echo "kswapd=$(key . stat pgsteal_kswapd) direct=$(key . stat pgsteal_direct)"
}

# A step may lose a race against a removal or an OOM kill. Only the kernel's log is on trial.
repeat() { set +e; while [ -e /running ]; do "$@" 2> /dev/null; done; }

# Sets $picked to one of its arguments.
pick() { shift $((RANDOM % $#)); picked=$1; }
set_any() { cgroup=$1 knob=$2; shift 2; pick "$@"; set_knob "$cgroup" "$knob" "$picked"; }

leave_free() {                                                      # SIZE
    mkdir /ballast
    mount -t tmpfs -o noswap,huge=always,size=100% ballast /ballast
    fallocate -l $(($(awk '/MemFree/ { print $2 }' /proc/meminfo) / 1024 - $1))M /ballast/file
}

load() {
    truncate -s 4G "/data/$1"
    run_in "$1" sh -c "
        dd if=/data/$1 of=/dev/null bs=64k count=48 skip=$((RANDOM % 4 * 48))
        dd if=/data/$1 of=/data/$1-dirty bs=256k count=1 skip=$((RANDOM % 48))"
}

# A subtree with a stack of its own, which leaves its pages behind.
come_and_go() {
    mkdir "$POOL/$1" "$POOL/$1/child"
    echo +memory > "$POOL/$1/cgroup.subtree_control"
    set_any "$1" victim_policy none dc sacdc weights
    truncate -s 4G "/data/$1"
    run_in "$1/child" dd if="/data/$1" of=/dev/null bs=64k count=4 skip=$((RANDOM * 2))
    rmdir "$POOL/$1/child" "$POOL/$1" && echo >> /removals
}

switch_policy() {
    set_any . victim_policy none soft order dc acdc sacdc "memoplight soft" weights \
        "memoplight soft order sacdc acdc dc weights" && echo >> /switches
    # Without a limit, the tenants' files are more than the machine holds.
    [ $((RANDOM % 16)) != 0 ] || set_any . max 6M 10M max max
    # This succeeds in the moments when no cgroup has a stack.
    [ $((RANDOM % 4)) != 0 ] || echo y > /sys/kernel/mm/lru_gen/enabled
    sleep 1
    echo n > /sys/kernel/mm/lru_gen/enabled
}

turn_knobs() {
    pick a b c x y
    name=$picked
    set_any "$name" soft_limit 0 1M max
    set_any "$name" reclaim_order 0 1 none
    set_any "$name" colour green yellow red
    set_any "$name" weight 1 100 10000
    set_any "$name" min 0 0 512K
    set_any "$name" low 0 0 1M
    set_knob "$name" force_scan 256K
    set_knob . reclaim 128K
    cat "$POOL/$name/memory.clocks" $POOL/memory.rotate_stat > /dev/null
}
