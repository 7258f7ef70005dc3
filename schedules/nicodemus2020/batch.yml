about: One job, and then others at even gaps, on a host with a set amount of memory (Nicodemus 2020, chapter 6).
parameters:
  shrink: {paper: 1, quick: 4}
  speedup: 1
  true_GiB: 1GiB
  true_second: 1s
  true_pace: 10000/s
  GiB: $(true_GiB / shrink)
  second: $(true_second / speedup)
  pace: $(true_pace * speedup / shrink)
  # A container's own cost does not shrink with its job.
  slack: {paper: 16MiB, quick: 4MiB}
  # The thesis's 33,000 pages a second out and 6,600 in, scaled as the pace is.
  swap_out: 128MiB/s
  disk: {paper: null, quick: $(swap_out * speedup / shrink)}
  disk_reads: {paper: null, quick: $(swap_out * speedup / shrink / 5)}
  # Up to 3 GiB, the thesis's checkpoints went into its host's page cache, at this speed (Table 6.4).
  dump: 1.5GiB/s
  checkpoints: {paper: null, quick: $(dump * speedup / shrink)}
  sample_period: 5s
  disk_sharing: {paper: none, quick: turns}
  first_job: j1
  other_jobs: j1
  others: 0
  # In GiB and the thesis's seconds.
  vector: 4
  limit: $vector
  host: 23.5
  gap: 0
  # The first job arrives halfway between two of VEMoC's cycles.
  start: 4
  deadline: 2400
  # For the estimate of its time: how many jobs' lengths the batch takes.
  turns: 1
  page: 4KiB
objective: makespan
typical: $(turns * 4 * vector * GiB / page / pace + others * gap * second)
sample_period: $sample_period
pool:
  memory: $(host * GiB)
  swap: $(8 * GiB)
  device: none
  disk: $disk
  disk_reads: $disk_reads
  disk_checkpoints: $checkpoints
  disk_sharing: $disk_sharing
tenants:
  first:
    workload: toucher-job
    data: $(vector * GiB)
    params: {job: $first_job}
    job: &job {arrives: $(start * second), rate: $pace, min: $(GiB / 2), max: $(limit * GiB + slack)}
  other:
    count: $others
    workload: toucher-job
    data: $(vector * GiB)
    params: {job: $other_jobs}
    job: {<<: *job, arrives: $((start + n * gap) * second)}
phases: [{for: $(ceil(deadline * second))}]
