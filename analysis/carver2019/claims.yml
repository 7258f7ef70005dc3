claims:
  cgroups-isolate:
    experiment: fig-3.1
    says: In cgroups of their own, a steady tenant is safe from one whose working set moves, and that one loses little.
    paper: figure only
    given: {phase: together}
    tests:
      - goodput[cgroups=separate, tenant=A] / goodput[cgroups=shared, tenant=A] > 1
      - goodput[cgroups=separate, tenant=B] / goodput[cgroups=shared, tenant=B] >= 0.9
  active-tenant-hurt:
    experiment: fig-4.2
    says: Stock reclaim makes a busy tenant pay for a newcomer, though an idle one holds enough.
    paper: service is about four times worse for a minute, and A loses about a quarter of its memory
    given: {policy: nop, tenant: A}
    tests:
      - lowest_throughput[phase=newcomer] / lowest_throughput[phase=before] < 0.9
      - footprint[phase=newcomer] / footprint[phase=before] < 1
  shared-lru-is-right:
    experiment: fig-4.4
    says: The busy tenant suffers less from the newcomer when all share one cgroup, and so one list of pages.
    paper: from 700 to 160 MB/s in separate cgroups, and no drop in a shared one
    given: {tenant: A, phase: newcomer}
    tests: lowest_throughput[cgroups=shared] / lowest_throughput[cgroups=separate] > 1
  fast-disk-hides-errors:
    experiment: fig-4.5
    says: On a faster disk the busy tenant's dip is shallower, yet it still loses pages.
    paper: the dip at 12 MB/s is nearly gone at 27
    given: {tenant: A, phase: newcomer}
    each: {disk: [12, 27]}
    tests:
      - >-
        lowest_throughput[disk=27] / lowest_throughput[disk=27, phase=before]
        - lowest_throughput[disk=12] / lowest_throughput[disk=12, phase=before] > 0
      - pglost > 0
  rotate-ratio-goes-stale:
    experiment: fig-5.3
    says: After an idle minute, the rotate ratio is higher with extra scans than without.
    paper: 1 MB/s of extra scans is enough
    given: {phase: 3}
    tests: last_rotate_ratio[scan=1] / last_rotate_ratio[scan=0] > 1
  idle-ratio-sees-idle:
    experiment: fig-5.5
    says: Idle page tracking finds the unused four fifths of a tenant's anonymous memory, to within a tenth.
    paper: 80% idle in the first and third minutes
    each: {phase: [1, 3]}
    tests: 0.9 < last_idle_ratio / 0.8 < 1.1
  dc-beats-nop:
    experiment: table-7.2
    says: In all four cases the worst tenant does better under the demand clock than under stock reclaim.
    paper: 99.8, 88.8, 52.8 and 69.3% of opt, against 76.0, 84.3, 11.3 and 4.0%
    each: &cases {case: [a, b, c, d]}
    tests: worst_work[policy=dc] / worst_work[policy=nop] > 1
  dc-near-opt:
    experiment: table-7.2
    says: Where a file-backed server rests at a low rate, the demand clock is as good as the oracle.
    paper: 99.8% of opt
    given: {case: a}
    tests: worst_work[policy=dc] / worst_work[policy=opt] >= 0.95
  ir-wins-small-workingset:
    experiment: table-7.2
    says: Where a file-backed server rests on a small working set, the budgeted idle ratio beats the clocks and stock reclaim.
    paper: 98.0% of opt, against 88.8, 89.7, 84.2 and 84.3%
    given: {case: b}
    each: {policy: [dc, acdc, sacdc, nop]}
    tests: worst_work[policy=ir10%] / worst_work > 1
    quick_caution: &stale >-
      on a tenth of a CPU a pass takes 4 to 5 s of a 6 s phase, so the ranking is a phase out of date; the thesis's
      Figure 5.6 implies as much, but its chapter 7 gives no time for a pass
  sacdc-helps-only-in-memory:
    experiment: table-7.2
    says: Scanning the spared tenants helps servers whose data is anonymous, and hurts file-backed ones.
    paper: 97.5, 84.2, 54.9 and 78.5% of opt, against 99.8, 88.8, 52.8 and 69.3% for dc
    tests:
      - worst_work[case=a, policy=sacdc] / worst_work[case=a, policy=dc] < 1
      - worst_work[case=b, policy=sacdc] / worst_work[case=b, policy=dc] < 1
      - worst_work[case=c, policy=sacdc] / worst_work[case=c, policy=dc] > 1
      - worst_work[case=d, policy=sacdc] / worst_work[case=d, policy=dc] > 1
  rotate-ratio-is-poor:
    experiment: table-7.2
    says: Every way of ranking by the rotate ratio does worse than the demand clock, in all four cases.
    paper: at best 83.6, 86.0, 10.0 and 3.1% of opt
    each: {<<: *cases, policy: [rr1%, rrs10%, rrs]}
    tests: worst_work / worst_work[policy=dc] < 1
  more-monitoring-is-worse:
    experiment: table-7.2
    says: The idle ratio does better on a tenth of a CPU than on all that is spare.
    paper: 97.6, 98.0, 53.0 and 43.2% of opt, against 94.2, 89.5, 36.5 and 23.6%
    each: *cases
    tests: worst_work[policy=ir10%] / worst_work[policy=ir] > 1
    quick_caution: *stale
  reload-has-a-price:
    experiment: table-7.2
    says: Memory for all three servers beats even the oracle, under which a waking server must reload.
    paper: 107.4, 106.0, 133.9 and 136.0% of opt
    each: *cases
    tests: worst_work[policy=inf] / worst_work[policy=opt] > 1
  monitoring-costs:
    experiment: table-7.2-monitoring
    says: With ample memory both daemons slow the servers, and the rotate ratio's does so more.
    paper: the idle ratio costs 4% to 11%, and the rotate ratio 5% to 13%
    each: *cases
    tests:
      - worst_work[policy=inf] / worst_work[policy=iir] > 1
      - worst_work[policy=iir] / worst_work[policy=irrs] > 1
    quick_caution: >-
      an emulated guest has no caches or locks for a daemon to contend for, and at the lowest priority the daemons get
      little of the one CPU
  clocks-learn-by-error:
    experiment: fig-7.3
    says: Under the clocks an active tenant both loses and steals more pages than under the oracle or the idle ratio.
    paper: figure only; almost none is lost under opt
    each: {<<: *cases, policy: [dc, acdc, sacdc]}
    tests:
      - worst_lost - worst_lost[policy=opt] > 0
      - worst_lost - worst_lost[policy=ir10%] > 0
      - worst_stolen - worst_stolen[policy=opt] > 0
      - worst_stolen - worst_stolen[policy=ir10%] > 0
    quick_caution: *stale
