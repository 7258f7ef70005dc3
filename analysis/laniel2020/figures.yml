labels: {memoplight: MemOpLight, period: Period (s)}
figures:
  reference: &timeline
    caption: A alone.
    experiment: reference
    kind: lines
    measures: [goodput, footprint, reads]
    x: t
    series: tenant
    where: {tenant: A}
  fig-1: {<<: *timeline, caption: No limits., experiment: table-4, where: {policy: stock}}
  fig-2: {<<: *timeline, caption: Hard limits., experiment: table-4, where: {policy: partition}}
  fig-3: {<<: *timeline, caption: Soft limits., experiment: table-4, where: {policy: soft}}
  fig-4: {<<: *timeline, caption: MemOpLight., experiment: table-4, where: {policy: memoplight}}
  table-4:
    caption: Each phase's median goodput. The published bars for ample are the offered load.
    experiment: table-4
    kind: bars
    measures: median_goodput
    x: phase
    series: policy
    panels: tenant
    width: page
  table-4-mysql: {<<: *timeline, caption: With MySQL., experiment: table-4-mysql, where: {}, panels: [measure, policy], columns: 2, width: page}
  table-4-soft:
    caption: B once A has stopped, on Linux 5.10.
    experiment: table-4-soft
    kind: bars
    measures: median_goodput
    x: policy
    where: {tenant: B, phase: 6}
  reversed: {<<: *timeline, caption: "No limits, with B made first.", experiment: reversed, where: {}}
  fig-5:
    caption: Goodput of eight tenants in each phase.
    experiment: table-6
    kind: stacks
    measures: goodput
    x: phase
    series: tenant
    panels: policy
    columns: 2
  table-6: {caption: Work done., experiment: table-6, kind: stacks, measures: work, x: policy, series: tenant}
  fig-6:
    caption: Each tenant's colour, averaged over the trials.
    experiment: table-7
    kind: strips
    measures: colour
    x: t
    series: tenant
    panels: policy
  table-7:
    caption: Time spent green or yellow.
    experiment: table-7
    kind: bars
    measures: satisfied
    x: tenant
    series: policy
    width: page
  sweep-percent: &sweep
    caption: A in phase 2, by the share reclaimed in a period.
    experiment: sweep-percent
    kind: bars
    measures: median_goodput
    x: step
    where: {tenant: A, phase: 2}
  sweep-period: {<<: *sweep, caption: "A in phase 2, by the reclaim period.", experiment: sweep-period, x: period}
  no-yellow: {caption: Sparing yellow tenants., experiment: no-yellow, kind: bars, measures: [work, satisfied], x: policy}
