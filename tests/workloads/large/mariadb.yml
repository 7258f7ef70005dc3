pool: {memory: 144MiB, device: cloud, iops: 400}
tenants:
  mariadb: {workload: mariadb, data: 256MiB}
phases:
  - {for: 45s, load: {mariadb: 50/s}, scored: false}
  - {for: 25s, load: {mariadb: 50/s}}
