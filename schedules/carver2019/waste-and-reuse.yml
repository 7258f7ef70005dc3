about: A scan wastes the cache, and in every other minute half of the file is reused (Carver 2019, Figure 5.1).
parameters:
  MB: {paper: 1MB, quick: 250kB}
  block: {paper: 64KiB, quick: 256KiB}
  pace: {paper: max, quick: 250/s}
  scan: {paper: 100000, quick: 40}
pool: {memory: $(1024 * MB)}
tenants:
  A: {workload: fio-pattern, params: {pattern: scanning, scan: $scan, block: $block}, data: $(2048 * MB)}
phases:
  - repeat: 2
    phases:
      - {for: 1min, load: {A: {rate: 1/s, working_set: 50%}}}
      - {for: 1min, load: {A: {rate: $pace, working_set: 50%}}}
