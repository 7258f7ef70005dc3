about: Two tenants reuse some data and waste cache on the rest. A rests once, and B peaks twice (Carver 2019, Figure 2.4).
parameters:
  MB: {paper: 1MB, quick: 250kB}
  block: {paper: 64KiB, quick: 256KiB}
  pace: {paper: 10000/s, quick: 100/s}
  scan: {paper: 100, quick: 6}
  disk: {paper: 40MB/s, quick: 10MB/s}
pool: {memory: $(1059 * MB), disk: $disk}
tenants:
  A: &reader {workload: fio-pattern, params: {pattern: scanning, scan: $scan, block: $block}, data: $(2045 * MB)}
  B: *reader
phases:
  - {for: 200s, load: &both {A: &usual {rate: $pace, working_set: 20%}, B: *usual}}
  - {name: first peak, for: 100s, load: {A: *usual, B: &peak {rate: $pace, working_set: 40%}}}
  - {for: 200s, load: *both}
  - {for: 100s, load: {B: *usual}}
  - {name: second peak, for: 100s, load: {B: *peak}}
  - {for: 100s, load: {B: *usual}}
  - {for: 300s, load: *both}
