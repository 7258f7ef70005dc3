about: A stays busy, B goes silent, and C starts and needs half of what B holds (Carver 2019, Figures 4.2 to 4.7).
parameters:
  MB: {paper: 1MB, quick: 250kB}
  second: 1s
  servers: {paper: 1, quick: 0}
  server: $('mysql' if servers else 'toucher')
  defaults: {paper: {}, quick: {}}
  reads: {paper: &reads {memory: file, order: random, block: 256KiB}, quick: *reads}
  server_settings: $(defaults if servers else reads)
  # The stand-in's size, in MB, is that of a whole server.
  data: {paper: 860, quick: 1000}
  throttled: 0
  throttle: 10000/s
  rate: {paper: $(throttle if throttled else 'max'), quick: 40/s}
  closed_loop: {paper: &closed {clients: 1, think: 4ms}, quick: *closed}
  pace: $(rate if servers else closed_loop)
  newcomer: $('cassandra' if servers else 'toucher')
  jvm: {paper: {heap: 384MiB, jit_level: 4}, quick: {}}
  block: 256KiB
  heap: {paper: &growing {grows: 1, block: $block}, quick: *growing}
  newcomer_data: $(16 if servers else 512)
  # The seconds in which a stand-in takes its memory.
  growth: 20
  # With 1, B is a stand-in that reads its data once, so that its pages stay on the inactive list.
  once: 0
  in_turn: {paper: &in_turn {memory: file, block: $block}, quick: *in_turn}
  one_pass: $(data * MB / block / (240 * second))
  disk: 12
  aftermath: 1
  memory: 2048
pool: {memory: $(memory * MB), disk: $(disk * MB / second)}
tenants:
  A: {workload: $server, params: $server_settings, data: $(data * MB), share: $(1024 * MB)}
  B:
    workload: $('toucher' if once else server)
    params: $(in_turn if once else server_settings)
    data: $(data * MB)
    share: $(512 * MB)
  C: {workload: $newcomer, params: $(jvm if newcomer == 'cassandra' else heap), data: $(newcomer_data * MB)}
phases:
  - {name: warm-up, for: 100s, load: &both {A: $pace, B: $(one_pass if once else pace), C: stopped}, scored: false}
  - {name: both, for: 140s, load: *both}
  - {name: before, for: 120s, load: &alone {A: $pace, C: stopped}}
  - name: newcomer
    for: 120s
    load: {A: $pace, C: "$('idle' if newcomer == 'cassandra' else newcomer_data * MB / block / (growth * second))"}
  - repeat: $aftermath
    phases:
      - {name: after, for: 120s, load: *alone}
      - {name: both again, for: 240s, load: *both}
