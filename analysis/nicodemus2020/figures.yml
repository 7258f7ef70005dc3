labels:
  vemoc: VEMoC
  guaranteed: Guaranteed
  fair-share: Fair Share
  best-effort: Best Effort
  j1: J1
  j2: J2
  vector: Size (thesis's GiB)
  limit: Limit (thesis's GiB)
  limits: Sum of limits (thesis's GiB)
figures:
  fig-6.3: &by-size
    caption: Table 6.3.
    experiment: table-6.3
    kind: lines
    measures: [pause_time, unpause_time]
    x: vector
    series: measure
    where: {how: pause}
    labels: {value: Seconds, pause_time: Pause, unpause_time: Unpause, suspend_time: Suspend, resume_time: Resume}
  fig-6.4: {<<: *by-size, caption: Table 6.4., measures: [suspend_time, resume_time], where: {how: suspend}}
  fig-6.5:
    caption: Table 6.5.
    experiment: table-6.5
    kind: lines
    measures: [suspend_time, resume_time]
    x: containers
    series: mode
  fig-6.6: {experiment: fig-6.6, kind: lines, measures: job_usage, x: t}
  fig-6.7: &usable
    caption: Table 6.6, for one container.
    experiment: table-6.6
    kind: lines
    measures: [usage_at_swap, usable_share]
    x: limits
    where: {containers: 1}
  fig-6.8: {<<: *usable, caption: "Table 6.7, for two containers.", where: {containers: 2}}
  fig-6.9: {<<: *usable, caption: "Table 6.8, for four containers.", where: {containers: 4}}
  table-6.9: {experiment: table-6.9, kind: bars, measures: turnaround, x: jobs, series: policy, panels: job}
  fig-6.10: {experiment: fig-6.10, kind: lines, measures: makespan, x: limit, series: job}
  fig-6.11: &timeline
    experiment: fig-6.11
    where: {first_job: j1}
    kind: lines
    measures: [job_usage, job_limit]
    x: t
    series: measure
    labels: {value: Memory (MiB), job_usage: Usage, job_limit: Limit}
  fig-6.12: {<<: *timeline, where: {first_job: j2}}
  fig-6.13: {<<: *timeline, where: {first_job: j4}}
  table-6.10: &scenario
    caption: The thesis's TSET, AJTT, MemUtil, TMTP and AHMU.
    experiment: table-6.10
    kind: bars
    measures: [makespan, turnaround, limit_use, reserved, host_use]
    x: policy
  table-6.11: {<<: *scenario, experiment: table-6.11}
  table-6.12: {<<: *scenario, experiment: table-6.12}
  scenarios:
    caption: The time until the last job ends, in each scenario.
    experiment: [table-6.10, table-6.11, table-6.12]
    kind: bars
    measures: makespan
    x: policy
    panels: experiment
    own_scales: true
    labels: {table-6.10: Scenario 1, table-6.11: Scenario 2, table-6.12: Scenario 3}
  table-6.13: {experiment: table-6.13, kind: bars, measures: [turnaround, sweep_time, cycle_time], x: jobs}
