cite: >-
  Francis Laniel, Damien Carver, Julien Sopena, Franck Wajsburt, Jonathan Lejeune and Marc Shapiro, "MemOpLight:
  Leveraging application feedback to improve container memory consolidation", NCA 2020.
seed: 2020
target: {paper: "", quick: uml}
featured: table-4
set:
  kernel: memshift-6.12
  schedule: laniel2020/two-tenants
  policy: memoplight
  with: {paper: instruments/cpu:cores=2, quick: ""}
notes:
  - Beside MemOpLight, "soft" is the policy soft-nested, so that all run on one kernel. The claim about the soft limit
    itself runs on cgroup v1's, in Linux 5.10.
  - The paper gives no key distribution, thread count or buffer pool. We use sysbench's "special", 16 threads and 8 MiB.
  - Colours are worked out from each second's samples by MemOpLight's own rule, so that every policy has them.
  - An unscored warm-up fills the caches. Requests that still wait at the end of a phase are dropped.
  - Table I restates Figures 1 to 3, and has no run of its own.
quick_notes:
  - Random reads of a file stand in for MySQL. One request is worth ten transactions, and a miss takes 20 ms.

experiments:
  reference:
    about: A's schedule with no neighbour, for the peaks that Figures 1 to 4 are read against.
    set: {policy: stock, neighbour: 0}
    repeats: {paper: 10, quick: 1}
  table-4:
    about: Two tenants under four policies, and under ample memory.
    vary:
      policy: {stock: stock, partition: partition, soft: soft-nested, memoplight: memoplight, ample: ample}
    repeats: &two {paper: 10, quick: 4}
  table-4-mysql:
    about: The first two phases with MySQL under sysbench, in either profile.
    clock: {paper: "", quick: cpu}
    set: {servers: 1, tps: {paper: 1/s, quick: 0.02/s}, later_phases: 0}
    vary: {policy: [stock, memoplight]}
    repeats: {paper: 10, quick: 1}
    quick_notes: Both servers and their clients share one CPU, so the loads and objectives are a fiftieth of the paper's.
  table-4-soft:
    about: The last phase again, under the soft limit of cgroup v1.
    target: {paper: "", quick: guest}
    set: {kernel: debian-5.10, earlier_phases: 0, with: ""}
    vary: {policy: [soft, partition, ample]}
    repeats: {paper: 10, quick: 3}
  reversed:
    about: The first two phases with no limits, where B's cgroup is made before A's.
    set: {schedule: laniel2020/two-tenants:order=reversed, policy: stock, later_phases: 0}
    repeats: *two
  table-6: &eight
    about: Eight tenants under four policies, for the work done.
    set: {schedule: laniel2020/eight-tenants}
    vary:
      policy: {stock: stock, partition: partition, soft: soft-nested, memoplight: memoplight}
    repeats: &many {paper: 10, quick: 3}
    notes: The paper does not describe this machine. The pool is the sum of the limits.
  table-7:
    <<: *eight
    about: The same trials, for the time spent within objectives.
  sweep-percent:
    about: The first two phases, with other shares reclaimed in each period, and with soft limits alone.
    set: {later_phases: 0}
    vary:
      step:
        none: {policy: soft-nested}
        1%: {policy: memoplight:step=1%}
        2%: {}
        5%: {policy: memoplight:step=5%}
        10%: {policy: memoplight:step=10%}
    repeats: *two
  sweep-period:
    about: The first two phases, with longer reclaim periods.
    set: {later_phases: 0}
    vary:
      period:
        1: {}
        2: {policy: memoplight:period=2s}
        5: {policy: memoplight:period=5s}
        10: {policy: memoplight:period=10s}
    thin: [{period: [1, 10]}]
    repeats: *two
  no-yellow:
    about: Eight tenants, with the yellow ones spared.
    set: {schedule: laniel2020/eight-tenants}
    vary:
      policy: {memoplight: memoplight, no-yellow: memoplight:take_yellow=false}
    repeats: *many
