pool: {memory: 208MiB, device: cloud, iops: 200}
tenants:
  mongodb: {workload: mongodb, data: 256MiB}
phases:
  - {for: 45s, load: {mongodb: 300/s}, scored: false}
  - {for: 15s, load: {mongodb: 300/s}}
