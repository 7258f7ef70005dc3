pool: {memory: 128MiB, swap: 320MiB, device: cloud}
tenants:
  redis-ycsb: {workload: redis-ycsb, data: 256MiB}
phases:
  - {for: 5s, load: {redis-ycsb: 500/s}, scored: false}
  - {for: 15s, load: {redis-ycsb: 500/s}}
