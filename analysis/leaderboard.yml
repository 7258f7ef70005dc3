# The rules of `memshift leaderboard`. docs/leaderboard.md explains them.

# The suite, in the order in which it runs: first the generated schedules, and then the list.
# Seeds 1001 to 1030 have served to test lend, so they are no longer unseen.
generator: random
seeds: {first: 1031, last: 1060}
schedules:
  - wake-up
  - comeback
  - rotation
  - noisy-neighbour
  - shrinking-working-set
  - incidents/backup:pressure=machine
  - incidents/code-thrash
  - incidents/dentry-hog
  - incidents/dying-cgroups
  - incidents/orphaned-tmpfs:pressure=machine
  - incidents/unprotected-parent
  - servers
  - cold-memory

# A schedule's objective decides who competes on it. `partition` and `ample` always run.
objectives:
  throughput:
    target: uml
    kernels: [memshift-6.12, memshift-6.12-mglru]
    contestants:
      - oracle
      - lend
      - stock
      - low
      - min
      - koordinator
      - activity-gated
      - shadow-hits
      - min-ttl
      - soft-nested
      - acdc
      - memoplight
  # Each of these is a curve over its own knob, and has no rank.
  footprint:
    target: uml
    kernels: [memshift-6.12-mglru]
    contestants:
      - senpai:pressure=1ms|10ms|100ms
      - oomd:max_probe=1%|3%|10%
      - oomd-immediate:max_probe=1%|3%|10%
      - tmo:reclaim_ratio=0.05%|0.25%|1%
      - damon:min_age=120s|30s|5s
      - katalyst-psi:period=30s|6s|1s
      - katalyst-refault:period=30s|6s|1s
  # vemoc suspends jobs with CRIU, which needs QEMU.
  makespan:
    target: guest
    kernels: [debian-6.12]
    contestants: [oracle, stock, low, min, high, guaranteed, fair-share, best-effort, vemoc]

# The page sets this policy against every rival. It enters with all its settings, and `enters` is its default.
featured: lend

# Every policy with a knob gets three values of it, on the same seeds. `enters` is what `--tune` picked.
# A tie goes to the first value, so the source's own comes first.
tuning_seeds: {first: 1, last: 3}
knobs:
  lend: {name: caution, values: [0.25, 0, 1000], enters: 0.25}
  koordinator: {name: low_limit, values: [0%, 75%, 100%], enters: 0%}
  activity-gated: {name: hold, values: [1s, 10s, 60s], enters: 1s}
  shadow-hits: {name: reserved, values: [75%, 50%, 95%], enters: 75%}
  min-ttl: {name: ttl, values: [1s, 100ms, 3s], enters: 3s}
  memoplight: {name: step, values: [2%, 10%, 30%], enters: 10%}

# The page gives these reasons. Every schedule and policy at the top of the catalogue is in or here.
left_out:
  schedules:
    mixed: a trial takes four minutes, and its controls hardly differ
    incidents/dirty-writer: &alone it has one tenant, so there is nothing to divide
    incidents/growing-heap: *alone
    batch-queue: "it needs QEMU, so it is a contest of its own: memshift leaderboard batch-queue"
  policies:
    dc: acdc is its successor, and ranks tenants by the same clock and one more
    sacdc: acdc stands for Carver's clocks, which keeps the contest short
    weights: no schedule of the suite gives its tenants weights
    high: it limits each tenant to its share, as partition does, and so lends nothing
    idle-ratio: &spins as published its daemon never rests, and User-Mode Linux's virtual clock puts no price on that
    rotate-ratio: *spins
    k8s-memoryqos: &copy for tenants without limits, its three kinds of reservation are stock, low and min again
    kubelet: *copy
    contention: its stresser's page faults take minutes of CPU time on User-Mode Linux, so run it under QEMU
    kubelet-eviction: &kills it only kills tenants, and until then it is stock
    systemd-oomd: *kills
    soft: it needs cgroup v1 and Linux 5.10, and soft-nested stands for it
    doubledecker: it needs a host cache, which runs on the wall clock under QEMU
    preempt: it is an instrument
    flat: &of_a_paper it is a control of Carver's experiments, and could have no rank
    oracle-order: *of_a_paper
    unfair: *of_a_paper
