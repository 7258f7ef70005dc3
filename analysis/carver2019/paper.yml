cite: Damien Carver, "Advanced Consolidation for Dynamic Containers", PhD thesis, Sorbonne Université, 2019.
seed: 2019
target: {paper: "", quick: uml}
featured: [fig-7.2]
set: {kernel: memshift-6.12}
notes:
  - Only chapter 7 states a repeat count. Other experiments are repeated where a claim rests on them.
  - Chapter 7 gives no sizes. We take 1 GB for each server as in chapter 4, 100 MB/s for the disk, and 20 requests a
    second for the low rate.
  - fio stands in for Filebench where the catalogue's Filebench workloads lack the pattern.
quick_notes:
  - Memory and every speed are a quarter of the thesis's, so reloads take as long as they did there.
  - toucher stands in for the servers and for Filebench. An unpaced load is a closed loop, as on a core of its own.

experiments:
  fig-2.2:
    about: Two servers share the CPU in five ways.
    target: {paper: "", quick: guest}
    set: {schedule: carver2019/cpu-burst}
    vary:
      sharing:
        A alone: {b: 0}
        B alone: {a: 0}
        own cores: {policy: instruments/cpu:cores=1}
        one core: {policy: instruments/cpu:cores=1:together=true}
        quotas: {policy: instruments/cpu:cores=1:together=true:quota=50%}
        weights: {policy: instruments/cpu:cores=1:together=true:equal_weights=true}
    thin: [{sharing: [A alone, B alone, one core, quotas, weights]}]
    repeats: 1
    notes: A burst is ten unpaced seconds, and not a count of requests.
    quick_notes: toucher's file reads stand in for MySQL.
  fig-2.3:
    about: Two readers share the disk, in one I/O cgroup or in two.
    set: {schedule: carver2019/disk-burst}
    vary:
      disk: {A alone: {b: 0}, B alone: {a: 0}, one cgroup: {sharing: queue}, two cgroups: {}}
    repeats: 1
    notes: Linux no longer has CFQ. A cap on both readers stands in for the disk, and serves two cgroups in turn.
      Queued requests stand in for processes.
    quick_notes: The cap does not protect A in a cgroup of its own as CFQ did, so the last two panels look alike.
  fig-2.4:
    about: Two tenants that reuse some data and waste cache on the rest.
    set: {schedule: carver2019/useful-and-wasted}
    vary:
      policy: {ample: ample, stock: stock, opt: oracle}
    repeats: 1
    notes:
      - The oracle stands in for the thesis's own schedule of mlock calls, and the ample pool holds all data.
      - Useful and wasted cache are not told apart. The length of B's peaks is our choice.
  fig-3.1:
    about: A fixed and a moving working set, with and without cgroups.
    set: {schedule: carver2019/moving-working-set}
    vary:
      cgroups: &cgroups {separate: {}, shared: {policy: flat}}
    repeats: &few {paper: 10, quick: 4}
    notes: The thesis gives no sizes. Ours let the pool hold both working sets.
  fig-4.2:
    about: A newcomer starts beside a busy and a silent server.
    set: {schedule: carver2019/newcomer}
    vary:
      policy: {nop: stock, inf: ample}
    repeats: *few
    notes: Ample memory is added, to show what starting the newcomer costs apart from memory.
  fig-4.2-servers:
    about: Stock reclaim again, with MySQL under sysbench and Cassandra as the newcomer, in either profile.
    clock: &priced {paper: "", quick: cpu}
    set: {schedule: carver2019/newcomer, servers: 1, memory: {paper: 2048, quick: 2950}, aftermath: 0}
    repeats: {paper: 10, quick: 1}
    quick_notes: The servers are paced, since they share one CPU with their clients. Their own memory does not shrink, so
      the pool is larger by that much, and B's cache alone can make room for Cassandra. Each has 250 MB of data.
  fig-4.4:
    about: The same with file readers, and with and without cgroups.
    set: &readers
      schedule: carver2019/newcomer
      server: {paper: filebench-randread, quick: toucher}
      throttled: 1
      data: 1000
      newcomer: toucher
      newcomer_data: 512
      growth: 0.5
      aftermath: 0
    vary:
      cgroups: *cgroups
    repeats: *few
    notes: The newcomer takes its memory in half a second, and the trial ends when it does.
  fig-4.4-once:
    about: The same, where B has read its data only once, so that its pages are on the inactive list.
    set: {<<: *readers, once: 1}
    vary:
      cgroups: *cgroups
    repeats: *few
  fig-4.4-5.10:
    about: Figure 4.4 on Linux 5.10, the oldest kernel of the catalogue.
    target: {paper: "", quick: guest}
    set: {<<: *readers, kernel: debian-5.10}
    vary:
      cgroups: *cgroups
    repeats: {paper: 10, quick: 3}
  fig-4.5:
    about: The newcomer again, with faster disks.
    set: {schedule: carver2019/newcomer, aftermath: 0}
    vary:
      disk: [12, 15, 18, 21, 24, 27]
    thin: [{disk: [12, 27]}]
    repeats: *few
  fig-5.1:
    about: The rotate ratio of a tenant that wastes and reuses its cache in turn.
    set: {schedule: carver2019/waste-and-reuse, policy: &watch rotate-ratio:rank=false:shrink=1:scan=0:period=1s}
    repeats: 1
  fig-5.2:
    about: The rotate ratio of file and of anonymous memory.
    set: {schedule: carver2019/file-and-anonymous, policy: *watch}
    repeats: 1
    notes: The two loads are two tenants under one limit.
  fig-5.3:
    about: The rotate ratio of a tenant that goes idle, with and without extra scans.
    clock: *priced
    set: &scanned
      schedule: carver2019/idle-and-reuse
      policy: rotate-ratio:rank=false:shrink=1:scan=$(scan * MB):period=1s
    vary:
      scan: [0, 1]
    repeats: *few
  fig-5.4:
    about: The cost and the effect of faster extra scans.
    clock: *priced
    set: *scanned
    vary:
      scan: [1, 4, 8, 16, 32]
    repeats: 1
    notes: A scan's time is the CPU time of the write that asks for it.
  fig-5.5:
    about: The idle ratio of a tenant that leaves four fifths of its memory alone in every other minute.
    set: {schedule: carver2019/partly-idle, policy: {paper: idle-ratio:rank=false, quick: idle-ratio:rank=false:period=15s}}
    repeats: {paper: 10, quick: 3}
    quick_notes: The daemon makes a pass every 15 s, since User-Mode Linux takes a fault for each page that it marks.
  fig-5.6:
    about: The idle ratio under CPU budgets.
    target: {paper: "", quick: guest}
    set: {schedule: carver2019/partly-idle, pace: {paper: max, quick: 25000/s}, policy: idle-ratio:rank=false:cpu=$cpu}
    vary:
      cpu: [10%, 25%, 50%, 100%]
    thin: [{cpu: [10%, 100%]}]
    repeats: 1
    quick_notes: A pass is over ten times as fast as the thesis's, so the ratio hardly lags. At a budget of 100% it takes
      0.23 s, in which our paced load touches only a tenth of its pages. The ratio then stays near 0.9 in every phase.
  fig-7.1:
    about: Case c under the oracle, a fixed victim, stock reclaim and ample memory.
    clock: &free {paper: "", quick: virtual}
    set:
      <<: &rotation {schedule: carver2019/rotation, with: {paper: instruments/cpu:cores=1, quick: ""}}
      in_memory: 1
    vary:
      policy: {inf: ample, opt: "oracle-order:lighter_rests=true", nop: stock, unf: unfair:victim=C}
    repeats: 1
  table-7.2: &main
    about: Three servers rotate through memory for two, in four cases and under fifteen policies.
    clock: *priced
    set: *rotation
    vary:
      case: &cases
        a: {}
        b: {low_rate: 0}
        c: {in_memory: 1, clock: *free}
        d: {in_memory: 1, low_rate: 0, clock: *free}
      policy:
        inf: ample
        irrs10%: ample+rotate-ratio:shrink=$shrink:cpu=10%
        irrs: ample+rotate-ratio:shrink=$shrink
        iir10%: ample+idle-ratio:cpu=10%
        iir: ample+idle-ratio
        opt: oracle-order:lighter_rests=true
        dc: dc
        acdc: acdc
        sacdc: sacdc
        rr1%: rotate-ratio:shrink=$shrink:scan=0:cpu=1%
        rrs10%: rotate-ratio:shrink=$shrink:cpu=10%
        rrs: rotate-ratio:shrink=$shrink
        ir10%: idle-ratio:cpu=10%
        ir: idle-ratio
        nop: stock
    thin: [{policy: [inf, opt, dc, acdc, sacdc, nop]}, {case: [a, b], policy: [rr1%, rrs10%, ir10%]}]
    repeats: {paper: 20, quick: 3}
    notes: The thesis gives medians over its runs, and we give means.
    quick_notes:
      - The daemons that take all spare CPU time are left out, since they need a CPU beside the servers'.
      - Cases c and d run on the virtual clock, since on the cpu clock their 50,000 requests a second take most of the one
        CPU. A CPU budget means nothing there, so they leave out the other daemons too.
  table-7.2-full-size:
    about: Three of its rows at the thesis's size, for whether a quarter of it gives the same.
    clock: *priced
    set: {<<: *rotation, shrink: 1}
    vary:
      case: *cases
      policy: {opt: "oracle-order:lighter_rests=true", dc: dc, nop: stock}
    thin: [{case: [a, b]}]
    repeats: {paper: 20, quick: 3}
    # In the paper profile these are trials of table-7.2.
    seed: {paper: 2019, quick: 2020}
    quick_notes: Cases c and d are left out. A trial of case c takes about 26 minutes at this size, so either would take
      the thesis past three hours on two cores. In one such trial each, which is not stored, nop did 30% of opt's work and dc 91%.
      At a quarter of the size they do 29% and 92%.
  table-7.2-monitoring:
    about: The rows of Table 7.2 in which a daemon watches servers that have ample memory.
    clock: *priced
    set: *rotation
    vary:
      case: *cases
      policy: {inf: ample, irrs: ample+rotate-ratio:shrink=$shrink, iir: ample+idle-ratio}
    thin: [{policy: inf}]
    repeats: {paper: 20, quick: 3}
    quick_notes: One CPU cannot show what a daemon costs servers that have cores of their own, so only inf runs.
  fig-7.3:
    <<: *main
    about: The same trials, for the pages that the worst tenant lost and stole.
