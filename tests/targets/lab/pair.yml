about: Two small readers, at a pace that an emulated machine on the wall clock can keep.
pool: {memory: 96MiB, disk: 8MiB/s}
tenants:
  a: {workload: fio-randread, data: 8MiB}
  b: {workload: fio-randread, data: 8MiB}
phases:
  - {for: 4s, load: {a: 50/s, b: 50/s}}
