cite: Rodopi Kosteli, "Adaptive Memory Reclamation in Multitenant Cloud Systems", M.Sc. thesis, University of Ioannina, 2025.
seed: 2025
featured: [swap-speed, table-6.3, fig-6.16]
set:
  kernel: debian-6.12-classic
  schedule: kosteli2025/alternating
  policy: contention:speedup=$speedup:shrink=$shrink:threads=$stressers:min_chunks=$min_chunks:rrt=$rrt:watermark=$watermark:gate=$gate
  with: {paper: instruments/cpu:cores=$threads:policy_cores=$stressers, quick: ""}
  stressers: 2
  min_chunks: 128
  rrt: 0.04
  watermark: low
  gate: running
notes:
  - The thesis's RSS is our footprint, and its Accessed our demand.
  - The tenants' memory.min, memory.low and memory.max are not set.
  - Where the thesis names no durations or kind of memory, we use 40 s and 10 s, and anonymous memory.
quick_notes:
  - One CPU serves the tenants and the stresser, so nothing is pinned, and the tenants are paced.
  - A synthetic tenant's machine is 1.5 times its allocation and not 10 times, since an emulated stresser fills memory slowly.
  - Except in swap-speed, such a tenant has an unscored cycle first, for the one-off reclaim that a run of ten minutes would dilute.
  - At this size the service mostly rests after that cycle, as swap-speed shows. The figures show our scale more than the service.

experiments:
  table-6.3:
    about: One tenant of anonymous memory, with nine patterns of demand.
    vary: &patterns
      pattern:
        10/10: {ldd: 10}
        10/20: {ldd: 10, hdd: 20}
        10/40: {ldd: 10, hdd: 40}
        10/80: {ldd: 10, hdd: 80}
        20/10: {ldd: 20}
        40/10: {}
        80/10: {ldd: 80}
        60/10 drawn: {<<: &drawn {lmd: 200, lmd_to: 400, hmd: 400, hmd_to: 600}, ldd: 60}
        all drawn: {<<: *drawn, ldd: 20, ldd_to: 100, hdd: 1, hdd_to: 10}
    thin: &tested [{pattern: [10/10, 20/10, 40/10, 80/10]}]
    repeats: 3
  swap-speed:
    about: Three cycles at their true length, with swap on an SSD and on a hard disk. The thesis does not say which it used.
    target: {paper: "", quick: uml}
    clock: {paper: "", quick: cpu}
    set:
      kernel: {paper: debian-6.12-classic, quick: memshift-6.12}
      speedup: 1
      length: 150s
      settle: 0
      instruction: 1ns
    vary: {disk: [ssd, hdd]}
    repeats: 1
    notes: The two disks are models, so on a lab node both arms use its own disk.
  no-service:
    about: The same tenant under stock Linux, as the baseline that the thesis leaves implicit.
    set: {policy: stock}
    vary: *patterns
    only: [{pattern: [10/10, 20/10, 40/10]}]
    repeats: 3
  table-6.4:
    about: One file-backed tenant, with the same patterns.
    set: {memory: file}
    vary: *patterns
    thin: *tested
    repeats: 3
  fig-6.2: &longer-low
    about: Short phases of anonymous memory, with the low ones longer.
    set: &short {speedup: 1, length: {paper: 600s, quick: 18s}, hdd: $shorter, ldd: $(shorter * times)}
    vary: {shorter: [1, 2, 4, 8], times: [1, 2, 4, 8]}
    thin: [{shorter: [1, 8], times: [4, 8]}]
    repeats: 3
    quick_notes:
      - Time is not scaled, since a phase lasts at least a second.
      - The unscored cycle stops the stresser a second after its start, and it then rests. The figure shows no effect of it.
  fig-6.3: &longer-high
    <<: *longer-low
    about: Short phases of anonymous memory, with the high ones longer.
    set: &swapped {<<: *short, ldd: $shorter, hdd: $(shorter * times)}
    thin: &corners [{shorter: [1, 8], times: 4}]
    repeats: &untested {paper: 3, quick: 1}
  fig-6.5:
    <<: *longer-high
    about: Short phases of file memory, with the low ones longer.
    set: {<<: *short, memory: file}
  fig-6.6:
    <<: *longer-high
    about: Short phases of file memory, with the high ones longer.
    set: {<<: *swapped, memory: file}
  fig-6.7:
    about: Other splits of the cores between the tenant and the stresser.
    vary:
      memory: [anonymous, file]
      cores:
        4/2: {}
        2/4: {threads: 2, stressers: 4}
        6/1: {threads: 6, stressers: 1}
        2/2: {threads: 2}
        no service: {threads: 2, policy: stock}
    thin: [{cores: 4/2}]
    repeats: 3
    quick_notes: A guest in virtual time has one CPU, so the split cannot be varied.
  fig-6.9:
    about: More stresser threads than cores.
    set:
      threads: $cores
      with: {paper: instruments/cpu:cores=$cores:policy_cores=$cores, quick: ""}
      policy: contention:speedup=$speedup:shrink=$shrink:threads=$(cores * per_core):gate=$gate
      gate: &again {paper: running, quick: always}
      length: {paper: 600s, quick: 20s}
    vary: {cores: [1, 2, 3], per_core: [1, 2, 4]}
    thin: [{cores: 1, per_core: [1, 4]}]
    repeats: 3
    quick_notes: &restarted The stresser starts again after each pause. Under the printed trigger it would rest for good
      after the first cycle, and its settings could not matter.
  fig-6.10:
    about: Two tenants at once.
    set: {tenants: 2, threads: 2, ldd: 20, hdd: 20, pace: {paper: max, quick: 12000/s}}
    vary:
      case:
        anonymous: {}
        file: {memory: file}
        file drawn: {<<: *drawn, memory: file, ldd: 1, ldd_to: 10, hdd: 20, hdd_to: 100}
    repeats: 3
  fig-6.13: &hadoop
    about: Two Hadoop jobs, with and without the service.
    target: {paper: "", quick: uml}
    clock: {paper: "", quick: cpu}
    set:
      schedule: kosteli2025/mapreduce
      kernel: {paper: debian-6.12-classic, quick: memshift-6.12}
      with: {paper: instruments/cpu:cores=4:policy_cores=2, quick: ""}
    vary:
      job: [grep, kmeans]
      policy: {none: stock, service: &service contention:shrink=1}
    repeats: 3
    notes: Hadoop runs in local mode on seeded text, and not with HDFS on Wikipedia and 20 Newsgroups.
    quick_notes: The JVM's footprint is close to the thesis's, so the policies' sizes and periods are not scaled.
  table-6.8:
    <<: *hadoop
    about: The same jobs, and Senpai.
    vary:
      job: [grep, kmeans]
      policy: {none: stock, service: *service, senpai: senpai:shrink=1}
  table-6.10:
    about: How often the stresser checks for refaults.
    set: &long-high {ldd: 10, hdd: 40, length: {paper: 600s, quick: 20s}, gate: *again}
    vary: {min_chunks: [128, 256, 512, 1024]}
    thin: [{min_chunks: [128, 1024]}]
    repeats: 3
    quick_notes: *restarted
  table-6.11:
    about: How many refaults stop the stresser.
    set: *long-high
    vary: {rrt: [0.01, 0.02, 0.03, 0.04, 0.05]}
    thin: [{rrt: [0.01, 0.03, 0.04, 0.05]}]
    repeats: 3
    quick_notes: *restarted
  table-6.12:
    about: Which watermark the stresser fills memory to.
    set: *long-high
    vary: {watermark: [low, min]}
    repeats: 3
    quick_notes: *restarted
