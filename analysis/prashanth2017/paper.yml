cite: Prashanth, "Adaptive memory management frameworks for derivative clouds", M.Tech. thesis, IIT Bombay, 2017.
seed: 2017
featured: [fig-4.7c, fig-4.8-servers]
set: {kernel: debian-5.10, policy: soft}
notes:
  - Up to chapter 4, the stock controller is cgroup v1's soft limit on debian-5.10, the newest kernel of the catalogue
    that honours it. The weighted controller runs on memshift-6.12.
  - In those chapters pinned memory stands in for stress and for the balloon, and pressure means the seconds in which the
    pool is smaller than the tenants' data. Hard limits are not set, as no tenant reaches its own.
  - The thesis names no YCSB mix. We use half reads and half updates, and swap as large as the data.
  - A first run of Figures 4.6, 4.7 and 4.9, with three trials for each arm, decided none of their four claims. It became
    their pilot. Then the repeats were raised, c05 took the thesis's own bound in place of a margin of a tenth, c06 let
    the stock controller rest where no soft limit can be exceeded, c09 got a precondition, and all ran on a fresh seed.

experiments:
  table-1.2:
    about: Two MongoDB servers with limits of 1:2, with and without outside pressure.
    set: {schedule: prashanth2017/two-mongos}
    vary:
      case: {no-pressure: {policy: ample}, observed: {}}
    repeats: &few {paper: 10, quick: 3}
    quick_notes: &closed >-
      toucher's random reads in a closed loop stand in for the servers, of a file for MongoDB and of anonymous memory for
      Redis.
  fig-4.2:
    about: Two hoggers of anonymous memory with equal excess.
    set:
      <<: &traced {schedule: prashanth2017/hoggers, policy: instruments/soft-traced, kernel: debian-5.10-traced}
      usage: 700
      soft_limit: 350
    repeats: &more {paper: 10, quick: 5}
    notes: The kernel does not count soft limit reclaim for each cgroup, so a tenant's losses are those to all reclaim.
  fig-4.3:
    about: Two hoggers of anonymous memory below their soft limits.
    set: {<<: *traced, soft_limit: 850}
    repeats: *more
    notes: The soft limits are 850 MB and not 1000, so that they fit the pool. Either is above the 500 MB in use.
  fig-4.4:
    about: Hoggers of anonymous memory, and hoggers of page cache.
    set: *traced
    vary:
      memory: [anonymous, file]
    repeats: *few
  fig-4.6:
    about: Four servers under the stock controller, as a balloon takes 2 GB every 30 s.
    set: {schedule: prashanth2017/balloon, machine: 16, calm: 100, step: 2, floor: 3, interval: 30}
    repeats: *few
    seed: &again 2018
    quick_notes: *closed
  fig-4.7:
    about: The weighted controller, as a balloon takes 1.5 GB every 20 s.
    target: &uml {paper: "", quick: uml}
    set: &weights {schedule: prashanth2017/balloon, policy: weights:chunk=$(0.05 * GB), kernel: memshift-6.12}
    vary: &limits
      limits: {soft=hard: {soft_limit: 2}, soft<hard: {}}
    repeats: *more
    seed: *again
    quick_notes: *closed
  fig-4.7-stock:
    about: The stock controller under the same balloon.
    set: {schedule: prashanth2017/balloon}
    vary: *limits
    repeats: *more
    seed: *again
    quick_notes: [*closed, "It runs under QEMU and the weighted one as User-Mode Linux, which Linux 5.10 cannot."]
  fig-4.8:
    about: One gold server, a thousand times as heavy as the three silver ones.
    target: *uml
    set: {<<: *weights, gold: 1}
    repeats: *few
    quick_notes: *closed
  fig-4.8-servers:
    about: The same with Redis and MongoDB under YCSB, in either profile.
    target: *uml
    clock: {paper: "", quick: cpu}
    set: {<<: *weights, gold: 1, servers: 1}
    repeats: {paper: 10, quick: 1}
    quick_notes: The servers are paced, and still fill the one CPU that they share with their clients. So only their memory
      is drawn.
  fig-4.8-stock:
    about: The same servers under stock reclaim, as the baseline that the thesis leaves implicit.
    target: *uml
    set: {policy: stock, kernel: memshift-6.12, schedule: prashanth2017/balloon, gold: 1}
    repeats: *few
    quick_notes: *closed
  fig-4.9:
    about: The weighted controller with and without its cap on a chunk.
    target: *uml
    set: *weights
    vary:
      policy: {uncapped: {policy: weights:chunk=$(machine * GB)}, capped: {}}
    repeats: *more
    seed: *again
    quick_notes: *closed
  fig-5.2:
    about: One server with no spare guest memory, and a cache of 0.5 GB of memory or 1 GB of SSD.
    set: &one-server
      schedule: prashanth2017/one-server
      policy: {paper: doubledecker, quick: doubledecker:ssd_latency=0.2ms}
      kernel: doubledecker-6.12
    vary:
      server: &file-servers {web: {}, mongo: {mongo: 1}}
      cache: {memory: {on_ssd: 0}, ssd: {in_memory: 0, on_ssd: 1}}
    repeats: &hosted-repeats {paper: 10, quick: 5}
    notes:
      - &hosted >-
        It runs on the wall clock. A guest's disk is a mapped file, so a cap of our choosing prices a miss, and each
        trial records the prices of a memory hit, an SSD hit and a disk read.
      - &eighth The container holds an eighth of the data, and its overhead.
      - A cache of one level is exclusive in either mode, so Figure 5.7 shares the trials with SSD alone.
    quick_notes: &file-stand-ins >-
      Unpaced random reads of a file stand in for the servers: fio's of 16 KiB for the web server, and toucher's
      of 4 KiB for MongoDB. They do no other work, so the levels differ more than they would for a server.
  fig-5.3:
    about: One server, as a fixed amount of memory moves from its container to the cache.
    set:
      <<: *one-server
      paced: {paper: 0, quick: 1}
      in_vm: $(1.25 * (8 - eighths) / 8)
      in_memory: $(1.25 * eighths / 8)
      on_ssd: 0
    vary:
      server: {<<: *file-servers, redis: {redis: 1}, mysql: {mysql: 1}}
      split: {"8:0": {eighths: 0}, "6:2": {eighths: 2}, "4:4": {eighths: 4}, "2:6": {eighths: 6}}
    thin: [{split: ["8:0", "2:6"]}]
    repeats: *hosted-repeats
    notes:
      - *hosted
      - The thesis gives neither the amount nor its splits. We split 1.25 times the data, and leave the overhead in the VM.
      - &mysql MySQL's buffer pool holds its data, and sysbench loads it in place of YCSB.
    quick_notes: &stand-ins >-
      Paced random accesses stand in for the servers: reads of a file for the web server and MongoDB, writes to
      anonymous memory for Redis, and reads of it for MySQL.
  table-5.1:
    about: The cache's counters after one read of a file, and after memory is added to a cache on SSD.
    set: {schedule: prashanth2017/one-read, policy: doubledecker+partition, kernel: doubledecker-6.12}
    vary:
      case: {demotion: {}, promotion: {in_memory: 0, later_in_memory: 256, on_ssd: 2048}}
    repeats: {paper: 10, quick: 3}
    notes:
      - *hosted
      - The thesis gives no upper threshold. Its predictions fit 63/64 of a level's size, which we use.
      - Our puts leave out what stays in the guest. The thesis's seem to include it.
    quick_notes: Reclaim's batches and cat's own memory do not shrink with the rest, so the container ends well below its limit.
  fig-5.7:
    about: As Figure 5.2, with 1 GB of cache split between memory and SSD.
    set: {<<: *one-server, in_memory: $(eighths / 8), on_ssd: $(1 - eighths / 8)}
    vary:
      server: *file-servers
      split:
        "8:0": {eighths: 8}
        "7:1": {eighths: 7}
        "6:2": {eighths: 6}
        "5:3": {eighths: 5}
        "4:4": {eighths: 4}
        "3:5": {eighths: 3}
        "2:6": {eighths: 2}
        "1:7": {eighths: 1}
        "0:8": {eighths: 0}
    thin: [{split: ["8:0", "4:4", "0:8"]}]
    repeats: *hosted-repeats
    notes: [*hosted, *eighth]
    quick_notes: *file-stand-ins
  fig-5.8:
    about: Four servers with targets, under no limits, equal limits and sized ones, each with its best cache partition.
    set: {schedule: prashanth2017/four-servers, policy: doubledecker:weights=search, kernel: doubledecker-6.12}
    vary:
      limits:
        none: {}
        equal: {with: partition}
        sized: {with: instruments/sized-limits:after=$(round(0.75 * warm_up))}
    repeats: *hosted-repeats
    notes:
      - *hosted
      - *mysql
      - >-
        Each trial tries the partitions in turn, keeps the one that met most targets and then served most, and is
        measured afterwards. The thesis gives no sizes of data. Ours fit the VM and the cache together, and those of
        Redis and MySQL exceed an equal limit. The containers are not pinned to CPUs.
    quick_notes:
      - *stand-ins
      - Each target is nine tenths of the pace, which ample memory serves.
      - >-
        Without limits, Redis and MySQL have a fifth of their memory in swap. At this pace the disk keeps up with that,
        so they meet their targets, unlike the thesis's.
