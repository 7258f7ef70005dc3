about: One tenant that takes all of the CPU that it can get.
pool: {memory: 24MiB}
tenants:
  a: {workload: fio-randread, data: 16MiB}
phases:
  - {name: warm-up, for: 1s, load: {a: max}, scored: false}
  - {name: measured, for: 5s, load: {a: max}}
  - {name: end, for: 1s, load: {a: max}, scored: false}
