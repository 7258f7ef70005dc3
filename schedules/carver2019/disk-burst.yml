about: B keeps fifty times A's requests waiting, and has two bursts. Who gets the disk? (Carver 2019, Figure 2.3)
parameters:
  data: {paper: 1GB, quick: 250MB}
  block: {paper: 1MiB, quick: 256KiB}
  sharing: turns
  a: 1
  b: 1
  iops: 100/s
# The cap stands for the thesis's disk, which serves both steady loads and no burst.
pool: {memory: $(2 * data), disk: $(2.5 * iops * block), disk_sharing: $sharing}
tenants:
  A: {workload: fio-pattern, params: {pattern: direct, block: $block, depth: 2}, data: $data}
  B: {workload: fio-pattern, params: {pattern: direct, block: $block, depth: 100}, data: $data}
phases:
  - {for: 20s, load: &steady {A: $(a * iops), B: $(b * iops)}}
  - {name: first burst, for: 3s, load: {A: $(a * iops), B: $(5 * b * iops)}}
  - {for: 27s, load: *steady}
  - {for: 10s, load: &slow {A: $(a * iops / 2), B: $(b * iops)}}
  - {name: second burst, for: 3s, load: {A: $(a * iops / 2), B: $(5 * b * iops)}}
  - {for: 12s, load: *slow}
  - {for: 15s, load: *steady}
