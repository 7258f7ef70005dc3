about: Two equal tenants rewrite their memory while outside pressure comes in growing steps (Prashanth 2017, Table 4.1).
parameters:
  MB: {paper: 1MB, quick: 250kB}
  second: 1s
  memory: anonymous
  # Unless it waits for the disk, a hogger in `quick` rewrites its memory in 2 s, or its file in 12 s.
  ms: 1ms
  think: $((4 if memory == 'anonymous' else 24) * ms)
  pace: {paper: max, quick: {clients: 1, think: $think}}
  block: {paper: 4KiB, quick: 256KiB}
  usage: 500
  soft_limit: 150
  # The thesis's hard disk. In `quick` it has a quarter of the speed, as there is a quarter of the memory to move.
  device: {paper: hdd, quick: {latency: 0.1ms, seek: 12.5ms, bandwidth: 39MB/s}}
# The thesis's guest has 2 GB, of which we allow its system 300 MB.
pool: {memory: $(1700 * MB), pressure: machine, swap: $(2000 * MB), device: $device}
sample_period: 1s
tenants:
  hogger:
    count: 2
    workload: toucher
    params: {memory: $memory, access: write, block: $block}
    data: $(usage * MB)
    share: $(soft_limit * MB)
phases:
  - {name: calm, for: $(30 * second), load: {hogger: $pace}}
  - repeat: 5
    phases:
      - {name: step $turn, for: $(40 * second), pool: $((1700 - 200 * turn) * MB), load: {hogger: $pace}}
      - {name: gap $turn, for: $(10 * second), pool: $(1700 * MB), load: {hogger: $pace}}
