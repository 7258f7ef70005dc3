about: A file is read at random in every other minute, and left alone between (Carver 2019, Figures 5.3 and 5.4).
parameters:
  MB: {paper: 1MB, quick: 250kB}
  workload: {paper: filebench-randread, quick: toucher}
  settings: {paper: {}, quick: {memory: file, order: random, block: 256KiB}}
  pace: {paper: max, quick: {clients: 1, think: 4ms}}
pool: {memory: $(1024 * MB)}
tenants:
  A: {workload: $workload, params: $settings, data: $(1024 * MB)}
phases:
  - repeat: 2
    phases:
      - {for: 1min}
      - {for: 1min, load: {A: $pace}}
