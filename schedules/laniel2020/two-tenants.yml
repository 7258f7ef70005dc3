about: Two databases with unequal objectives go through six mixes of load (Laniel et al. 2020, Table III).
parameters:
  MB: {paper: 1MB, quick: 250kB}
  servers: {paper: 1, quick: 0}
  # One of the paper's transactions a second. A stand-in's request is worth ten.
  tps: {paper: 1/s, quick: 0.1/s}
  workload: $('mysql' if servers else 'toucher')
  oltp: {paper: {distribution: special, threads: 16}, quick: {distribution: special, threads: 4}}
  reads: {paper: &reads {memory: file, order: random, block: 64KiB}, quick: *reads}
  settings: $(oltp if servers else reads)
  # The stand-in reads all of its data, so it gets only what the paper's database kept in memory when alone.
  data: $(4000 if servers else 2800)
  # A block is one request to this disk. Under `partition`, neither tenant reaches its objective at the high load.
  device: {paper: ssd, quick: {latency: 20ms, bandwidth: 500MB/s}}
  later_phases: 1
  neighbour: 1
  earlier_phases: 1
pool: {memory: $(3000 * MB), pressure: machine, device: $device}
tenants:
  A: {workload: $workload, params: $settings, data: $(data * MB), share: $(1800 * MB), slo: {throughput: $(1700 * tps)}}
  B: {workload: $workload, params: $settings, data: $(data * MB), share: $(1000 * MB), slo: {throughput: $(1100 * tps)}}
# A phase's last second is not scored, which drops the requests that still wait.
phases:
  - {name: warm-up, for: 180s, load: &1 {A: $(2000 * tps), B: $(2000 * tps * neighbour)}, scored: false}
  - repeat: $earlier_phases
    phases:
      - {name: 1, for: 179s, load: *1}
      - {name: end of 1, <<: &end {for: 1s, scored: false}, load: *1}
      - {name: 2, for: 179s, load: &2 {A: $(2000 * tps), B: $(200 * tps * neighbour)}}
      - {name: end of 2, <<: *end, load: *2}
  - repeat: $(earlier_phases * later_phases)
    phases:
      - {name: 3, for: 179s, load: &3 {A: $(2000 * tps), B: $(1500 * tps * neighbour)}}
      - {name: end of 3, <<: *end, load: *3}
      - {name: 4, for: 179s, load: &4 {A: $(200 * tps), B: $(200 * tps * neighbour)}}
      - {name: end of 4, <<: *end, load: *4}
      - {name: 5, for: 179s, load: &5 {A: $(1500 * tps), B: $(2000 * tps * neighbour)}}
      - {name: end of 5, <<: *end, load: *5}
  - repeat: $later_phases
    phases:
      - {name: 6, for: 180s, load: {A: stopped, B: $(2000 * tps * neighbour)}}
