about: Random reads of a file, and in every other minute anonymous memory too (Carver 2019, Figure 5.2).
parameters:
  MB: {paper: 1MB, quick: 250kB}
  block: {paper: 4KiB, quick: 256KiB}
  pace: {paper: max, quick: {clients: 1, think: 4ms}}
  device: {paper: ssd, quick: {latency: 0.44ms, bandwidth: 25MB/s}}
pool: {memory: $(1024 * MB), swap: $(1024 * MB), device: $device}
tenants:
  file: {workload: toucher, params: {memory: file, order: random, block: $block}, data: $(1024 * MB)}
  anonymous: {workload: toucher, params: {access: write, block: $block}, data: $(512 * MB)}
phases:
  - repeat: 2
    phases:
      - {for: 1min, load: {file: $pace}}
      - {for: 1min, load: {file: $pace, anonymous: $pace}}
