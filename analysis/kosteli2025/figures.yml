labels:
  pattern: Low / high duration (thesis's s)
  shorter: Shorter phase (s)
  per_core: Threads for each core
  min_chunks: MIN_CHUNKS
  rrt: RRT
  grep: Grep
  kmeans: KMeans
figures:
  fig-6.1: &timeline
    experiment: table-6.3
    kind: lines
    measures: [footprint, demand]
    x: t
    series: measure
    where: {pattern: 40/10}
    labels: &memory {value: Memory (MiB), footprint: Footprint, demand: Demand, allocated: Allocated}
  swap-speed: {<<: *timeline, experiment: swap-speed, panels: disk, where: {}, labels: {<<: *memory, ssd: Swap on an SSD, hdd: Swap on a hard disk}}
  table-6.3: &table
    caption: Anonymous memory under the service, in MiB.
    experiment: table-6.3
    kind: bars
    measures: [demand, footprint, allocated]
    x: pattern
    series: measure
    labels: *memory
    width: page
  no-service: {<<: *table, caption: "Anonymous memory without the service, in MiB.", experiment: no-service}
  fig-6.2: &grid
    experiment: fig-6.2
    kind: lines
    measures: tracking
    x: shorter
    series: times
    labels: {times=1: Equal, times=2: 2 times as long, times=4: 4 times, times=8: 8 times}
  fig-6.3: {<<: *grid, experiment: fig-6.3}
  fig-6.4: {<<: *timeline, experiment: table-6.4}
  table-6.4: {<<: *table, caption: "File memory under the service, in MiB.", experiment: table-6.4, measures: [demand, footprint]}
  fig-6.5: {<<: *grid, experiment: fig-6.5}
  fig-6.6: {<<: *grid, experiment: fig-6.6}
  fig-6.7: &cores
    experiment: fig-6.7
    kind: bars
    measures: [footprint, demand]
    x: cores
    series: measure
    where: {memory: anonymous}
    labels: {<<: *memory, cores: Tenant / stresser cores}
  fig-6.8: {<<: *cores, where: {memory: file}}
  fig-6.9:
    experiment: fig-6.9
    kind: bars
    measures: tracking
    x: cores
    series: per_core
    labels: {per_core=1: 1 thread a core, per_core=2: 2 threads, per_core=4: 4 threads}
  fig-6.10: {<<: *timeline, experiment: fig-6.10, panels: tenant, where: {case: anonymous}}
  fig-6.11: {<<: *timeline, experiment: fig-6.10, panels: tenant, where: {case: file}}
  fig-6.12: {<<: *timeline, experiment: fig-6.10, panels: tenant, where: {case: file drawn}}
  fig-6.10-ratios: {experiment: fig-6.10, kind: bars, measures: tracking, x: case}
  fig-6.13: &job {experiment: fig-6.13, kind: lines, measures: footprint, x: t, series: policy, where: {job: grep}}
  fig-6.14: {<<: *job, where: {job: kmeans}}
  fig-6.15: &jobs {experiment: fig-6.13, kind: bars, measures: makespan, x: job, series: policy}
  fig-6.16: {<<: *job, caption: "Hadoop's Grep with no policy, the service and Senpai.", experiment: table-6.8}
  fig-6.17: {<<: *job, experiment: table-6.8, where: {job: kmeans}}
  fig-6.18: {<<: *jobs, experiment: table-6.8}
  table-6.8: {<<: *jobs, experiment: table-6.8, measures: footprint}
  table-6.9: {<<: *jobs, experiment: table-6.8, measures: stall}
  table-6.10: {experiment: table-6.10, kind: bars, measures: [footprint, stall, tracking], x: min_chunks}
  table-6.11: {experiment: table-6.11, kind: bars, measures: [footprint, stall, tracking], x: rrt}
  table-6.12: {experiment: table-6.12, kind: bars, measures: stall, x: watermark}
