about: Growing outside pressure on two MongoDB servers whose data and limits are 1:2 (Prashanth 2017, Figure 1.2).
parameters:
  GB: {paper: 1GB, quick: 250MB}
  second: 1s
  mongo: {paper: mongodb, quick: toucher}
  settings: {paper: {reads: 50%}, quick: {memory: file, order: random, block: 256KiB}}
  pace: {paper: max, quick: {clients: 1, think: 10ms}}
  warm_up: 120s
  calm: 100
# Half of the four-tenant set-up: it ends at the sum of the soft limits too.
pool: {memory: $(5.5 * GB), pressure: machine, swap: $(4 * GB), device: cloud}
tenants:
  mongo-low: {workload: $mongo, params: $settings, data: $(1.3 * GB), share: $(0.5 * GB)}
  mongo-high: {workload: $mongo, params: $settings, data: $(2.6 * GB), share: $GB}
phases:
  - {name: warm-up, for: $warm_up, load: &both {mongo-low: $pace, mongo-high: $pace}, scored: false}
  - {name: calm, for: $(calm * second), load: *both}
  - repeat: 4
    phases:
      - {name: step $turn, for: $(30 * second), pool: $((5.5 - turn) * GB), load: *both}
