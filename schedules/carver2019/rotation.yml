about: Three servers take turns to be inactive, in memory for two (Carver 2019, chapter 7).
parameters:
  # Memory and every speed are divided by this, so that all times stay the thesis's.
  shrink: {paper: 1, quick: 4}
  # Cases a and b are file-backed, and c and d in memory. Cases a and c rest at a low rate.
  in_memory: 0
  low_rate: 1
  MB: 1MB
  ms: 1ms
  workload:
    paper: $('redis-memtier' if in_memory else 'mysql')
    quick: toucher
  file_settings: {paper: {}, quick: {memory: file, order: random, block: 256KiB}}
  memory_settings: {paper: {}, quick: {order: random}}
  # A stand-in has no memory beside its data.
  file_data: {paper: 860, quick: 980}
  # At full size, a stand-in that never misses serves 1000 transactions or 100,000 requests a second.
  think: $((0.01 if in_memory else 1) * shrink * ms)
  pace: {paper: max, quick: {clients: 1, think: $think}}
  small_set: {paper: {rate: max, working_set: 1%}, quick: {clients: 1, think: $think, working_set: 1%}}
  rare: 20/s
  bandwidth: 100MB/s
  phase: 30s
  phases: 12
pool:
  memory: $(2048 * MB / shrink)
  swap: $(4000 * MB * in_memory / shrink)
  device: {latency: $(0.11 * shrink * ms), bandwidth: $(bandwidth / shrink)}
tenants:
  A: &server
    workload: $workload
    params: $(memory_settings if in_memory else file_settings)
    data: $((980 if in_memory else file_data) * MB / shrink)
  B: *server
  C: *server
phases:
  # C reads its data first, or it would start cold even with ample memory, and pay what the oracle's servers do.
  - {name: loading, for: 30s, scored: false, load: {C: $pace}}
  - name: warm-up
    for: 30s
    scored: false
    load:
      A: $pace
      B: $pace
      C: &inactive $(rare / shrink if low_rate else small_set)
  - repeat: $phases
    rotate: [A, B, C]
    phases:
      - {name: $turn, for: $phase, load: {A: *inactive, B: $pace, C: $pace}}
