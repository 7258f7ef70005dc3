labels: {scan: Extra scans (thesis's MB/s)}
figures:
  fig-2.2:
    <<: &timeline {kind: lines, x: t, series: tenant}
    experiment: fig-2.2
    measures: [goodput, cpu]
    panels: [sharing, measure]
    columns: 2
  fig-2.2-latency: {<<: *timeline, experiment: fig-2.2, measures: mean_latency, panels: sharing, columns: 2, log: true}
  fig-2.3: {<<: *timeline, experiment: fig-2.3, measures: goodput, panels: disk, columns: 2}
  fig-2.4: {<<: *timeline, experiment: fig-2.4, measures: [goodput, footprint], panels: [policy, measure], columns: 2}
  fig-3.1: {<<: *timeline, experiment: fig-3.1, measures: goodput, panels: cgroups}
  fig-4.2: {<<: *timeline, experiment: fig-4.2, measures: [goodput, p99_latency], series: policy, where: {tenant: A}}
  fig-4.2-servers: {<<: *timeline, experiment: fig-4.2-servers, measures: [goodput, footprint, reads]}
  fig-4.3: {<<: *timeline, experiment: fig-4.2, measures: footprint, where: {policy: nop}}
  fig-4.4: {<<: *timeline, experiment: fig-4.4, measures: goodput, panels: cgroups, where: {tenant: [A, B]}}
  fig-4.4-once: {<<: *timeline, experiment: fig-4.4-once, measures: goodput, panels: cgroups, where: {tenant: [A, B]}}
  fig-4.4-5.10: {<<: *timeline, experiment: fig-4.4-5.10, measures: goodput, panels: cgroups, where: {tenant: [A, B]}}
  fig-4.4-memory: {<<: *timeline, experiment: fig-4.4, measures: footprint, where: {cgroups: separate}}
  fig-4.5:
    <<: *timeline
    experiment: fig-4.5
    measures: goodput
    series: disk
    where: {tenant: A}
    labels: {12: 12 MB/s, 15: 15 MB/s, 18: 18 MB/s, 21: 21 MB/s, 24: 24 MB/s, 27: 27 MB/s}
  fig-4.6: &thefts
    <<: *timeline
    experiment: fig-4.5
    measures: [pglost, pgstolen]
    series: measure
    where: {disk: 27, tenant: A}
    labels: {value: Pages/s, pglost: Lost, pgstolen: Stolen}
  fig-4.7: {<<: *thefts, where: {disk: 27, tenant: B}}
  fig-5.1: {kind: lines, x: t, experiment: fig-5.1, measures: [goodput, active_file, inactive_file, rotate_ratio]}
  fig-5.2:
    <<: *timeline
    experiment: fig-5.2
    measures: [goodput, rotate_ratio, active_anon, inactive_anon, active_file, inactive_file]
    columns: 2
  fig-5.3:
    <<: *timeline
    experiment: fig-5.3
    measures: [goodput, active_file, inactive_file, rotate_ratio]
    series: scan
    labels: {scan=0: No extra scans, scan=1: 1 MB/s}
    where: {phase: [3, 4]}  # The first reads would set the scale of the ratio.
  fig-5.4a: {experiment: fig-5.4, kind: lines, measures: scan_time, x: scan}
  fig-5.4bc:
    <<: *timeline
    experiment: fig-5.4
    measures: [rotate_ratio, activations]
    series: scan
    labels: {scan=1: 1 MB/s, scan=4: 4 MB/s, scan=8: 8 MB/s, scan=16: 16 MB/s, scan=32: 32 MB/s}
  fig-5.5: {kind: lines, x: t, experiment: fig-5.5, measures: [goodput, active_anon, inactive_anon, idle_ratio]}
  fig-5.6a: {experiment: fig-5.6, kind: bars, measures: pass_time, x: cpu, labels: {cpu: CPU budget}}
  fig-5.6b: {<<: *timeline, experiment: fig-5.6, measures: idle_ratio, series: cpu}
  fig-7.1: {<<: *timeline, experiment: fig-7.1, measures: goodput, panels: policy}
  fig-7.2: &cases
    caption: The worst tenant's work while active, as a percentage of the oracle's. The published values are medians.
    experiment: table-7.2
    kind: dots
    measures: worst_work
    x: policy
    panels: case
    percent_of: {policy: opt}
    labels:
      <<: &names {a: "a: file, low rate", b: "b: file, small set", c: "c: memory, low rate", d: "d: memory, small set"}
      worst_work: Work (% of opt)
  table-7.2:
    caption: The worst tenant's work while active. The published values are medians.
    experiment: table-7.2
    kind: table
    measures: worst_work
    x: policy
    series: case
    percent_of: {policy: opt}
  table-7.2-full-size:
    <<: *cases
    caption: The worst tenant's work at the thesis's size.
    experiment: table-7.2-full-size
  table-7.2-monitoring:
    <<: *cases
    caption: The worst tenant's work with ample memory, as a percentage of its work without a daemon.
    experiment: table-7.2-monitoring
    percent_of: {policy: inf}
    labels: {<<: *names, worst_work: Work (% of inf)}
  fig-7.3:
    <<: *cases
    caption: Pages that the worst tenant lost and stole while active.
    experiment: fig-7.3
    measures: [worst_lost, worst_stolen]
    panels: [case, measure]
    percent_of: {}
    own_scales: true
    labels: *names
    columns: 2
