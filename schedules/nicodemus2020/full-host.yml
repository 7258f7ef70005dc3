about: Jobs that slightly outgrow fixed limits, which add up to as much as the host (Nicodemus 2020, section 6.3).
parameters:
  GiB: {paper: 1GiB, quick: 256MiB}
  page: 4KiB
  second: 1s
  pace: {paper: 10000/s, quick: 2500/s}
  containers: 1
  # The sum of the limits, in GiB.
  limits: 24
  # Each job's first pass, by the end of which all have swapped.
  length: $((limits / containers + 0.125) * GiB / page / pace + 5 * second)
pool: {memory: $(24 * GiB), pressure: machine, swap: $(8 * GiB), device: none}
sample_period: 1s
tenants:
  job:
    count: $containers
    workload: toucher-job
    data: $((limits / containers + 0.125) * GiB)
    share: $(limits / containers * GiB)
phases:
  - {name: start, for: 1s, scored: false}
  # Of its 24 GiB, the thesis's host had 22.6 to give to containers.
  - {name: host, for: 2s, pool: $(22.6 * GiB), scored: false}
  - {name: jobs, for: $(ceil(length)), load: {job: $pace}}
