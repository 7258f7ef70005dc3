about: One Hadoop job, in a machine with memory to spare (Kosteli 2025, sections 6.4 and 6.5).
parameters:
  job: grep
  grep_data: {paper: 8GB, quick: 256MiB}
  kmeans_data: {paper: 91MB, quick: 8MiB}
  settings: {paper: {heap: 1GiB, sort_buffer: 100MiB, jit_level: 4}, quick: {}}
  machine: {paper: 10GiB, quick: 640MiB}
  deadline: {paper: 1h, quick: 5min}
  typical: {paper: 15min, quick: 40s}
objective: makespan
typical: $typical
pool: {memory: $machine, pressure: machine, swap: $machine}
tenants:
  hadoop: {workload: hadoop-$job, params: $settings, data: $(grep_data if job == 'grep' else kmeans_data), job: {}}
phases: [{for: $deadline}]
