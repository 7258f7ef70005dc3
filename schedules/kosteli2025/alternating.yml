about: A tenant's demand alternates between low and high, in a machine with memory to spare (Kosteli 2025, section 5.4).
parameters:
  shrink: {paper: 1, quick: 16}
  speedup: {paper: 1, quick: 5}
  true_MB: 1MiB
  true_second: 1s
  MB: $(true_MB / shrink)
  second: $(true_second / speedup)
  length: {paper: 600s, quick: 36s}
  machine: {paper: 10GiB, quick: 96MiB}
  pace: {paper: max, quick: 20000/s}
  settle: {paper: 0, quick: 1}
  disk: none
  instruction: 4ns
  memory: anonymous
  threads: 4
  tenants: 1
  # The low and high demand in MB, and their durations in the thesis's seconds. Each can be drawn from a range.
  lmd: 100
  lmd_to: $lmd
  hmd: 500
  hmd_to: $hmd
  ldd: 40
  ldd_to: $ldd
  hdd: 10
  hdd_to: $hdd
pool: {memory: $(machine + (tenants - 1) * 1024 * MB), pressure: machine, swap: $(2048 * MB * tenants), device: $disk, instruction: $instruction}
tenants:
  tenant: {count: $tenants, workload: toucher, params: {memory: $memory, threads: $threads}, data: $(1024 * MB)}
phases:
  - repeat: $settle
    phases:
      - {name: first low, for: 5s, load: {tenant: {rate: $pace, working_set: $(percent(lmd / 1024))}}, scored: false}
      - {name: first high, for: 2s, load: {tenant: {rate: $pace, working_set: $(percent(hmd / 1024))}}, scored: false}
  - repeat: $(ceil(2 * length / ((ldd + ldd_to + hdd + hdd_to) * second)))
    phases:
      - name: low $turn
        for: $(ceil(draw(ldd, ldd_to, turn) * second))
        load: {tenant: {rate: $pace, working_set: "$(percent(draw(lmd, lmd_to, turn + 1000 * n) / 1024))"}}
      - name: high $turn
        for: $(ceil(draw(hdd, hdd_to, -turn) * second))
        load: {tenant: {rate: $pace, working_set: "$(percent(draw(hmd, hmd_to, -turn - 1000 * n) / 1024))"}}
