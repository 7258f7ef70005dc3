about: Eight databases with graded objectives go through nine mixes of load (Laniel et al. 2020, Table V).
# The paper describes neither this machine nor these databases, so the disk and the data are those of two-tenants.
parameters:
  MB: {paper: 1MB, quick: 250kB}
  tps: {paper: 1/s, quick: 0.1/s}
  workload: {paper: mysql, quick: toucher}
  settings: {paper: {distribution: special, threads: 16}, quick: {memory: file, order: random, block: 64KiB}}
  data: {paper: 4000, quick: 2800}
  device: {paper: ssd, quick: {latency: 20ms, bandwidth: 500MB/s}}
pool: {memory: $(6000 * MB), pressure: machine, device: $device}
tenants:
  A: {<<: &database {workload: $workload, params: $settings, data: $(data * MB)},
      share: $(1400 * MB), slo: {throughput: $(1800 * tps)}}
  B: {<<: *database, share: $(1000 * MB), slo: {throughput: $(1600 * tps)}}
  C: {<<: *database, share: $(800 * MB), slo: {throughput: $(1400 * tps)}}
  D: {<<: *database, share: $(800 * MB), slo: {throughput: $(1400 * tps)}}
  E: {<<: *database, share: $(600 * MB), slo: {throughput: $(1200 * tps)}}
  F: {<<: *database, share: $(600 * MB), slo: {throughput: $(1200 * tps)}}
  G: {<<: *database, share: $(400 * MB), slo: {throughput: $(1000 * tps)}}
  H: {<<: *database, share: $(400 * MB), slo: {throughput: $(800 * tps)}}
# A phase's last second is not scored, which drops the requests that still wait.
phases:
  - name: warm-up
    for: 120s
    scored: false
    load: &1 {A: $(2500 * tps), B: $(1520 * tps), C: $(1330 * tps), D: $(2500 * tps),
              E: $(1140 * tps), F: $(2500 * tps), G: $(2500 * tps), H: $(840 * tps)}
  - {name: 1, for: 119s, load: *1}
  - {name: end of 1, <<: &end {for: 1s, scored: false}, load: *1}
  - name: 2
    for: 119s
    load: &2 {A: $(1710 * tps), B: $(2500 * tps), C: $(1470 * tps), D: $(1470 * tps),
              E: $(1140 * tps), F: $(1260 * tps), G: $(200 * tps), H: $(2500 * tps)}
  - {name: end of 2, <<: *end, load: *2}
  - name: 3
    for: 119s
    load: &3 {A: $(2500 * tps), B: $(2500 * tps), C: $(200 * tps), D: $(200 * tps),
              E: $(200 * tps), F: $(200 * tps), G: $(2500 * tps), H: $(200 * tps)}
  - {name: end of 3, <<: *end, load: *3}
  - name: 4
    for: 119s
    load: &4 {A: $(200 * tps), B: $(200 * tps), C: $(1470 * tps), D: $(200 * tps),
              E: $(2500 * tps), F: $(2500 * tps), G: $(200 * tps), H: $(200 * tps)}
  - {name: end of 4, <<: *end, load: *4}
  - name: 5
    for: 119s
    load: &5 {A: $(1890 * tps), B: $(2500 * tps), C: $(2500 * tps), D: $(200 * tps),
              E: $(1260 * tps), F: $(200 * tps), G: $(200 * tps), H: $(760 * tps)}
  - {name: end of 5, <<: *end, load: *5}
  - name: 6
    for: 119s
    load: &6 {A: $(200 * tps), B: $(200 * tps), C: $(1330 * tps), D: $(1470 * tps),
              E: $(2500 * tps), F: $(2500 * tps), G: $(200 * tps), H: $(200 * tps)}
  - {name: end of 6, <<: *end, load: *6}
  - name: 7
    for: 119s
    load: &7 {A: $(200 * tps), B: $(1520 * tps), C: $(1470 * tps), D: $(200 * tps),
              E: $(2500 * tps), F: $(1260 * tps), G: $(200 * tps), H: $(760 * tps)}
  - {name: end of 7, <<: *end, load: *7}
  - name: 8
    for: 119s
    load: &8 {A: $(200 * tps), B: $(2500 * tps), C: $(200 * tps), D: $(2500 * tps),
              E: $(2500 * tps), F: $(1260 * tps), G: $(950 * tps), H: $(760 * tps)}
  - {name: end of 8, <<: *end, load: *8}
  - name: 9
    for: 120s
    load: &9 {A: $(2500 * tps), B: $(200 * tps), C: $(1470 * tps), D: $(2500 * tps),
              E: $(200 * tps), F: $(2500 * tps), G: $(950 * tps), H: $(2500 * tps)}
