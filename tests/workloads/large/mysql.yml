pool: {memory: 312MiB, device: cloud, iops: 500}
tenants:
  mysql: {workload: mysql, data: 512MiB}
phases:
  - {for: 80s, load: {mysql: 60/s}, scored: false}
  - {for: 25s, load: {mysql: 60/s}}
