about: Fifteen small jobs at once, to time the sweeps and cycles of vemoc.
objective: makespan
pool: {memory: 160MiB, swap: 16MiB}
tenants:
  job: {count: 15, workload: toucher-job, data: 1MiB, job: {rate: 200/s}}
phases: [{for: 20s}]
