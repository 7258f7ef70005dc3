least_scale: {memory: 25%, time: 100%}
claims:
  cgroups-isolate:
    experiment: fig-3.1
    says: In cgroups of their own, a steady tenant is safe from one whose working set moves, and that one loses little.
    paper: figure only
    given: {phase: together}
    tests:
      - goodput[cgroups=separate, tenant=A] / goodput[cgroups=separate, tenant=A, phase=before] >= 0.95
      - goodput[cgroups=separate, tenant=B] / goodput[cgroups=shared, tenant=B] >= 0.9
    swap: {cgroups: {separate: shared}}
    requires:
      - that: the moving tenant slows the steady one in a shared cgroup
        given: {cgroups: shared, tenant: A}
        tests: goodput / goodput[phase=before] < 0.95
        needs: a working set that moves faster
    turns_on: both working sets and their paces, which the thesis does not give
  active-tenant-hurt:
    experiment: fig-4.2
    says: Stock reclaim makes a busy tenant pay for a newcomer, though an idle one holds enough.
    paper: service is about four times worse for a minute, and A loses about a quarter of its memory
    given: {policy: nop, tenant: A}
    tests:
      - lowest_throughput[phase=newcomer] / lowest_throughput[phase=before] < 0.9
      - footprint[phase=newcomer] / footprint[phase=before] < 1
    swap: {policy: {nop: inf}}
    requires:
      - that: the cgroups are the cause, so that a shared one spares the busy tenant
        tests: >-
          lowest_throughput[experiment=fig-4.4, cgroups=shared, phase=newcomer]
          / lowest_throughput[experiment=fig-4.4, cgroups=separate, phase=newcomer] > 1.05
        needs: a kernel on which a shared cgroup does better, as the thesis's Linux 4.6 did
  shared-lru-is-right:
    experiment: fig-4.4
    says: The busy tenant suffers less from the newcomer when all share one cgroup, and so one list of pages.
    paper: from 700 to 160 MB/s in separate cgroups, and no drop in a shared one
    given: {tenant: A, phase: newcomer}
    tests: lowest_throughput[cgroups=shared] / lowest_throughput[cgroups=separate] > 1
    swap: {cgroups: {shared: separate}}
    requires:
      - that: the newcomer slows the busy tenant in separate cgroups
        tests: lowest_throughput[cgroups=separate] / lowest_throughput[cgroups=separate, phase=before] < 0.95
        needs: a slower disk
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
    swap: {disk: {27: 12}}
    requires:
      - that: there is a dip on the slow disk
        given: {disk: 12}
        tests: lowest_throughput / lowest_throughput[phase=before] < 0.95
        needs: a newcomer that grows faster
    turns_on: the 20 s in which the newcomer takes its memory
  rotate-ratio-goes-stale:
    experiment: fig-5.3
    says: After an idle minute, the rotate ratio is higher with extra scans than without.
    paper: 1 MB/s of extra scans is enough
    given: {phase: 3}
    tests: last_rotate_ratio[scan=1] / last_rotate_ratio[scan=0] > 1
    swap: {scan: {1: 0}}
  idle-ratio-sees-idle:
    experiment: fig-5.5
    says: Idle page tracking finds the unused four fifths of a tenant's anonymous memory, to within a tenth.
    paper: 80% idle in the first and third minutes
    each: {phase: [1, 3]}
    tests: 0.9 < last_idle_ratio / 0.8 < 1.1
    swap: {phase: {1: 2, 3: 4}}
  dc-beats-nop:
    experiment: table-7.2
    says: In all four cases the worst tenant does better under the demand clock than under stock reclaim.
    paper: 99.8, 88.8, 52.8 and 69.3% of opt, against 76.0, 84.3, 11.3 and 4.0%
    each: &cases {case: [a, b, c, d]}
    tests: worst_work[policy=dc] / worst_work[policy=nop] > 1
    swap: {policy: {dc: nop}}
    requires:
      - &behind
        that: stock reclaim falls behind the oracle
        tests: worst_work[policy=nop] / worst_work[policy=opt] < 0.95
        needs: a slower disk
  dc-near-opt:
    experiment: table-7.2
    says: Where a file-backed server rests at a low rate, the demand clock is as good as the oracle.
    paper: 99.8% of opt
    given: {case: a}
    tests: worst_work[policy=dc] / worst_work[policy=opt] >= 0.95
    swap: {policy: {dc: nop}}
    requires: [*behind]
    turns_on: &low_rate the low rate of 20 requests a second, and the disk's 100 MB/s, which the thesis does not give. A reload costs our oracle about three times what it cost the thesis's.
  ir-wins-small-workingset:
    experiment: table-7.2
    says: Where a file-backed server rests on a small working set, the budgeted idle ratio beats the clocks and stock reclaim.
    paper: 98.0% of opt, against 88.8, 89.7, 84.2 and 84.3%
    given: {case: b}
    each: {policy: [dc, acdc, sacdc, nop]}
    tests: worst_work[policy=ir10%] / worst_work > 1
    swap: {policy: {ir10%: nop}}
    requires:
      - *behind
      - that: a pass of the daemon lasts under a third of a phase
        tests: pass_time[policy=ir10%] < 10
        needs: a faster CPU
  sacdc-helps-only-in-memory:
    experiment: table-7.2
    says: Scanning the spared tenants helps servers whose data is anonymous, and hurts file-backed ones.
    paper: 97.5, 84.2, 54.9 and 78.5% of opt, against 99.8, 88.8, 52.8 and 69.3% for dc
    tests:
      - worst_work[case=a, policy=sacdc] / worst_work[case=a, policy=dc] < 1
      - worst_work[case=b, policy=sacdc] / worst_work[case=b, policy=dc] < 1
      - worst_work[case=c, policy=sacdc] / worst_work[case=c, policy=dc] > 1
      - worst_work[case=d, policy=sacdc] / worst_work[case=d, policy=dc] > 1
    swap: {policy: {sacdc: dc}}
    requires:
      - that: stock reclaim collapses where the data is anonymous
        each: {case: [c, d]}
        tests: worst_work[policy=nop] / worst_work[policy=opt] < 0.5
        needs: a kernel whose reclaim fails as that of the thesis's Linux 4.6 did
  rotate-ratio-is-poor:
    experiment: table-7.2
    says: Every way of ranking by the rotate ratio does worse than the demand clock, in all four cases.
    paper: at best 83.6, 86.0, 10.0 and 3.1% of opt
    each: {<<: *cases, policy: [rr1%, rrs10%, rrs]}
    tests: worst_work / worst_work[policy=dc] < 1
    swap: {policy: {rr1%: dc, rrs10%: dc, rrs: dc}}
    quick_caution: it is tested in cases a and b only, and the thesis's large effect is in c and d
    requires: [*behind]
  more-monitoring-is-worse:
    experiment: table-7.2
    says: The idle ratio does better on a tenth of a CPU than on all that is spare.
    paper: 97.6, 98.0, 53.0 and 43.2% of opt, against 94.2, 89.5, 36.5 and 23.6%
    each: *cases
    tests: worst_work[policy=ir10%] / worst_work[policy=ir] > 1
    swap: {policy: {ir10%: ir}}
    cpus: 4
  reload-has-a-price:
    experiment: table-7.2
    says: Memory for all three servers beats even the oracle, under which a waking server must reload.
    paper: 107.4, 106.0, 133.9 and 136.0% of opt
    each: *cases
    tests: worst_work[policy=inf] / worst_work[policy=opt] > 1
    swap: {policy: {inf: opt}}
    turns_on: the disk's speed, so it checks our set-up more than the thesis
  monitoring-costs:
    experiment: table-7.2-monitoring
    says: With ample memory both daemons slow the servers, and the rotate ratio's does so more.
    paper: the idle ratio costs 4% to 11%, and the rotate ratio 5% to 13%
    each: *cases
    tests:
      - worst_work[policy=inf] / worst_work[policy=iir] > 1
      - worst_work[policy=iir] / worst_work[policy=irrs] > 1
    swap: {policy: {iir: inf}}
    cpus: 4
  clocks-learn-by-error:
    experiment: fig-7.3
    says: Under the clocks an active tenant both loses and steals more pages than under the oracle.
    paper: figure only; almost none is lost under opt
    each: {<<: *cases, policy: [dc, acdc, sacdc]}
    tests:
      - worst_lost - worst_lost[policy=opt] > 0
      - worst_stolen - worst_stolen[policy=opt] > 0
    swap: {policy: {dc: opt, acdc: opt, sacdc: opt}}
checks:
  the-list-decides:
    experiment: fig-4.4-once
    says: The newcomer slows the busy tenant less if the idle one's pages are on the inactive list, in any cgroups.
    given: {tenant: A, phase: newcomer}
    each: {cgroups: [separate, shared]}
    tests: goodput / goodput[experiment=fig-4.4] > 1.05
  cgroups-do-not-decide:
    experiment: fig-4.4
    says: On whichever list those pages are, separate cgroups give it within 5% of what a shared one does.
    given: {tenant: A, phase: newcomer}
    each: {experiment: [fig-4.4, fig-4.4-once]}
    tests: 0.95 < goodput[cgroups=separate] / goodput[cgroups=shared] < 1.05
  nor-on-5.10:
    experiment: fig-4.4-5.10
    says: On Linux 5.10 too, separate cgroups give it within 5% of what a shared one does.
    given: {tenant: A, phase: newcomer}
    tests: 0.95 < goodput[cgroups=separate] / goodput[cgroups=shared] < 1.05
  quick-agrees:
    experiment: table-7.2-full-size
    says: In Table 7.2, nop and dc get the same share of opt at a quarter of the size as at full size, to within a tenth.
    each: {case: [a, b, c, d], policy: [nop, dc]}
    tests: >-
      0.9 < (worst_work[experiment=table-7.2] / worst_work[experiment=table-7.2, policy=opt])
      / (worst_work / worst_work[policy=opt]) < 1.1
