# Linux can stop reading ahead in a mapped file that thrashes. A cap on requests keeps a miss dear even then.
pool: {memory: 368MiB, device: cloud, iops: 120}
tenants:
  cassandra: {workload: cassandra, data: 512MiB}
phases:
  - {for: 42s, load: {cassandra: 200/s}, scored: false}
  - {for: 15s, load: {cassandra: 200/s}}
