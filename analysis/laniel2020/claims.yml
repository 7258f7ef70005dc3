least_scale: {memory: 25%, time: 100%}
claims:
  stock-does-not-isolate:
    experiment: table-4
    says: With no limits, two saturated tenants fare alike, though their objectives differ.
    paper: 1053 and 1043 transactions/s in phase 1
    given: {policy: stock, phase: 1}
    tests: 0.9 < median_goodput[tenant=A] / median_goodput[tenant=B] < 1.1
    swap: {policy: {stock: partition}}
    requires:
      - &saturated
        that: both tenants are short of memory with no limits
        given: {phase: 1}
        each: {tenant: [A, B]}
        tests: median_goodput[policy=stock] / median_goodput[policy=ample] < 0.95
        needs: a slower disk
  limits-isolate:
    experiment: table-4
    says: Under contention, each of the three mechanisms gives the larger allowance a lead of over a tenth.
    paper: A over B is 1.44, 1.44 and 1.45, against 1.01 with no limits
    given: {phase: 1}
    each: {policy: [partition, soft, memoplight]}
    tests: median_goodput[tenant=A] / median_goodput[tenant=B] > 1.1
    swap: {policy: {partition: stock, soft: stock, memoplight: stock}}
    requires: [*saturated]
  stock-consolidates-weakly:
    experiment: table-4
    says: With no limits, a busy tenant profits when its neighbour quietens, but not as much as with ample memory.
    paper: 1053, then 1374, of the 2000 offered
    given: {policy: stock, tenant: A, phase: 2}
    tests:
      - median_goodput / median_goodput[phase=1] > 1
      - median_goodput / median_goodput[policy=ample] < 1
    swap: {policy: {stock: ample}}
    requires: [*saturated]
    turns_on: &disk the stand-in's disk, which sets how much of the data the busy tenant needs for its whole load
  partition-strands-memory:
    experiment: table-4
    says: Behind a hard limit, a tenant cannot use what a stopped neighbour has left.
    paper: 962 against 1751 in phase 6
    given: {tenant: B, phase: 6}
    tests: median_goodput[policy=partition] / median_goodput[policy=stock] < 1
    swap: {policy: {partition: stock}}
    requires:
      - &gains
        that: B does better with ample memory than behind its limit
        tests: median_goodput[policy=ample] / median_goodput[policy=partition] > 1.05
        needs: a slower disk
  soft-frees-stopped-memory:
    experiment: table-4-soft
    says: Behind a soft limit, a tenant whose neighbour stops gets within 15% of its speed with ample memory.
    paper: the text has B reach the reference level, which it also says of 1751 and 1723 of 2000
    contradiction: Table IV gives 974, hardly more than the 962 of the hard limit, and so fails this test. We follow the text.
    given: {tenant: B, phase: 6}
    tests: median_goodput[policy=soft] / median_goodput[policy=ample] >= 0.85
    swap: {policy: {soft: partition}}
    requires: [*gains]
  feedback-consolidates:
    experiment: table-4
    says: MemOpLight hands a quiet tenant's memory to a busy one better than any fixed setting does.
    paper: 1670 against 1374, 1411 and 1423 in phase 2
    given: {tenant: A, phase: 2}
    each: {policy: [stock, partition, soft]}
    tests: median_goodput[policy=memoplight] / median_goodput > 1
    swap: {policy: {memoplight: stock}}
    requires:
      - that: every fixed setting leaves A short of its load
        tests: median_goodput / median_goodput[policy=ample] < 0.95
        needs: a slower disk
    turns_on: *disk
  donor-unharmed:
    experiment: table-4
    says: The tenant that gives memory up still keeps pace with its light load.
    paper: 195 of the 200 offered
    given: {tenant: B, phase: 2}
    tests: median_goodput[policy=memoplight] / median_goodput[policy=ample] >= 0.95
    swap: {policy: {memoplight: partition}}
    requires:
      - that: B gives memory up
        tests: footprint[policy=memoplight] / footprint[policy=partition] < 0.95
      - that: the light load is more than the disk alone can serve
        tests: median_goodput[policy=ample] / reads[policy=partition, phase=1] > 1
        needs: a light load that depends on the cache, which the paper's tenth of the high load does not
  feedback-wins-contention:
    experiment: table-4
    says: When both tenants are busy, both do a little better under MemOpLight than behind either kind of limit.
    paper: gains of 0.9% to 5.9% over the hard limit
    each: {policy: [partition, soft], phase: [1, 3, 5], tenant: [A, B]}
    tests: median_goodput[policy=memoplight] / median_goodput > 1
    swap: {policy: {memoplight: soft}}
    requires: [*saturated]
  feedback-frees-stopped-memory:
    experiment: table-4
    says: A tenant that has the machine to itself loses nothing to MemOpLight.
    paper: 1723 against 1751 in phase 6
    given: {tenant: B, phase: 6}
    tests: median_goodput[policy=memoplight] / median_goodput[policy=stock] >= 0.95
    swap: {policy: {memoplight: partition}}
    requires: [*gains]
  isolation-costs-small-tenant:
    experiment: table-4
    says: Under contention, the smaller allowance is worse off under MemOpLight than with no limits.
    paper: 933, 999 and 1036 against 1043, 1168 and 1145
    given: {tenant: B}
    each: {phase: [1, 3, 5]}
    tests: median_goodput[policy=memoplight] / median_goodput[policy=stock] < 1
    swap: {policy: {memoplight: stock}}
    requires:
      - *saturated
      - that: equal tenants fare alike with no limits
        given: {policy: stock, phase: 1}
        tests: 0.9 < median_goodput[tenant=A] / median_goodput[tenant=B] < 1.1
        needs: larger tenants
    turns_on: >-
      the stand-in's disk. With no limits, B has not won its memory back in phase 3. With misses twice as slow, the claim
      was reproduced.
  most-total-work:
    experiment: table-6
    says: Eight tenants get more done under MemOpLight than under any other policy.
    paper: 122.6 million requests against 112.6, 85.9 and 112.4
    each: {policy: [stock, partition, soft]}
    tests: work[policy=memoplight] / work > 1
    swap: {policy: {memoplight: stock}}
    requires:
      - &unsatisfied
        that: tenants miss their objectives with no limits
        tests: satisfied[experiment=table-7, policy=stock] < 95
        needs: a slower disk
    turns_on: &eight the databases and the disk of the eight tenants, which the paper does not describe
  most-time-satisfied:
    experiment: table-7
    says: Eight tenants meet their objectives for longer under MemOpLight than under any other policy.
    paper: 57% of the time against 44%, 39% and 39%
    each: {policy: [stock, partition, soft]}
    tests: satisfied[policy=memoplight] / satisfied > 1
    swap: {policy: {memoplight: stock}}
    requires:
      - *unsatisfied
      - that: busy tenants can reach their objectives, beyond the 36% of the time in which a load is light
        tests: satisfied[policy=stock] > 40
        needs: a faster disk for the eight tenants
    turns_on: *eight
  step-size-is-minor:
    experiment: sweep-percent
    says: Steps from 1% to 10% give the busy tenant the same throughput, to within 5%.
    paper: no numbers
    given: {tenant: A, phase: 2}
    each: {step: [1%, 2%, 5%, 10%]}
    # The lowest is within 5% of the highest if every step is within 5% of every other.
    tests:
      - median_goodput / median_goodput[step=1%] >= 0.95
      - median_goodput / median_goodput[step=2%] >= 0.95
      - median_goodput / median_goodput[step=5%] >= 0.95
      - median_goodput / median_goodput[step=10%] >= 0.95
    swap: {step: {1%: none}}
    turns_on: the stand-in's disk. With misses twice as slow, the claim was not reproduced.
  long-period-hurts:
    experiment: sweep-period
    says: With ten times the reclaim period, memory changes hands later and the busy tenant does less.
    paper: 1456 against 1638 in phase 2
    given: {tenant: A, phase: 2}
    tests: median_goodput[period=10] / median_goodput[period=1] < 1
    swap: {period: {10: 1}}
  yellow-must-give:
    experiment: no-yellow
    says: If yellow tenants never give memory up, both work and satisfaction fall.
    paper: 122.6 against 118.9 million requests, and 57% against 52% of the time
    tests:
      - work[policy=memoplight] / work[policy=no-yellow] > 1
      - satisfied[policy=memoplight] / satisfied[policy=no-yellow] > 1
    swap: {policy: {no-yellow: memoplight}}
    requires:
      - that: for over a tenth of the time, one tenant is yellow while another is red
        tests: yellow_beside_red[policy=memoplight] > 10
        needs: objectives that more of the busy tenants can reach
    turns_on: *eight
checks:
  order-does-not-matter:
    experiment: reversed
    says: With no limits, equal tenants fare alike whichever of their cgroups is made first.
    given: {phase: 1}
    tests:
      - 0.9 < median_goodput[tenant=A] / median_goodput[tenant=B] < 1.1
      - 0.9 < median_goodput[experiment=table-4, policy=stock, tenant=A] / median_goodput[tenant=A] < 1.1
