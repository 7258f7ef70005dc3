cite: Damien Carver, "Advanced Consolidation for Dynamic Containers", PhD thesis, Sorbonne Université, 2019.
set: {kernel: memshift-6.12}
notes:
  - Only chapter 7 states a repeat count. Other experiments are repeated where a claim rests on them.
  - Chapter 7 gives no sizes. We take 1 GB for each server as in chapter 4, 100 MB/s for the disk, and 20 requests a
    second for the low rate.
  - fio stands in for Filebench where the catalogue's Filebench workloads lack the pattern.
quick_notes:
  - fio's random reads stand in for MySQL and Filebench, and toucher for Redis and Cassandra.
  - Loads are paced, since one CPU serves all tenants, and an unpaced one would gain from its neighbour's stall.

experiments:
  fig-2.2:
    about: Two servers share the CPU in five ways.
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
    repeats: &few {paper: 10, quick: 5}
    notes: The thesis gives no sizes. Ours let the pool hold both working sets.
  fig-4.2:
    about: A newcomer starts beside a busy and a silent server.
    set: {schedule: carver2019/newcomer}
    vary:
      policy: {nop: stock, inf: ample}
    repeats: *few
    notes: Ample memory is added, to show what starting the newcomer costs apart from memory.
  fig-4.4:
    about: The same with file readers, and with and without cgroups.
    set:
      schedule: carver2019/newcomer
      server: {paper: filebench-randread, quick: fio-randread}
      pace: {paper: 10000/s, quick: 1000/s}
      data: {paper: 1000, quick: 920}
      newcomer: toucher
      newcomer_data: 512
      newcomer_load: {paper: max, quick: 2000/s}
      aftermath: {paper: 1, quick: 0}
    vary:
      cgroups: *cgroups
    repeats: *few
    quick_notes: It ends when the newcomer does.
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
    set: &scanned
      schedule: carver2019/idle-and-reuse
      policy: rotate-ratio:rank=false:shrink=1:scan=$(scan * MB):period=$second
    vary:
      scan: [0, 1]
    repeats: *few
  fig-5.4:
    about: The cost and the effect of faster extra scans.
    set: *scanned
    vary:
      scan: [1, 4, 8, 16, 32]
    repeats: 1
    notes: A scan's time is the CPU time of the write that asks for it.
  fig-5.5:
    about: The idle ratio of a tenant that leaves four fifths of its memory alone in every other minute.
    set: {schedule: carver2019/partly-idle, policy: idle-ratio:rank=false}
    repeats: *few
  fig-5.6:
    about: The idle ratio under CPU budgets.
    set: {schedule: carver2019/partly-idle, policy: idle-ratio:rank=false:cpu=$cpu}
    vary:
      cpu: [10%, 25%, 50%, 100%]
    repeats: 1
  fig-7.1:
    about: Case c under the oracle, a fixed victim, stock reclaim and ample memory.
    set:
      <<: &rotation {schedule: carver2019/rotation, with: {paper: instruments/cpu:cores=1, quick: ""}}
      in_memory: 1
    vary:
      policy: {inf: ample, opt: "oracle-order:lighter_rests=true", nop: stock, unf: unfair:victim=C}
    repeats: 1
  table-7.2: &main
    about: Three servers rotate through memory for two, in four cases and under fifteen policies.
    set: *rotation
    vary:
      case: &cases {a: {}, b: {low_rate: 0}, c: {in_memory: 1}, d: {in_memory: 1, low_rate: 0}}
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
    thin: [{policy: [inf, opt, dc, acdc, sacdc, rr1%, rrs10%, rrs, ir10%, ir, nop]}]
    repeats: &many {paper: 20, quick: 6}
    notes: The thesis gives medians over its runs, and we give means. Work counts up to the offered rate in each second.
    quick_notes:
      - The cost of monitoring has an experiment of its own, with unpaced loads.
      - On a tenth of a CPU, a pass of the idle ratio lasts most of a phase. So it does by the thesis's Figure 5.6.
  table-7.2-monitoring:
    about: The rows of Table 7.2 in which a daemon watches servers that have ample memory.
    set: {<<: *rotation, pace: max, phase: {paper: 30s, quick: 2s}}
    vary:
      case: *cases
      policy: {inf: ample, irrs: ample+rotate-ratio:shrink=$shrink, iir: ample+idle-ratio}
    repeats: {paper: 20, quick: 5}
    quick_notes: Nothing is reloaded, so the phases can be shorter.
  fig-7.3:
    <<: *main
    about: The same trials, for the pages that the worst tenant lost and stole.
