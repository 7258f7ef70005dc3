least_scale: {memory: 25%, time: 100%}
claims:
  c01:
    experiment: table-6.3
    says: A pause is nearly free whatever a job's size, but a suspension costs more the larger the job is.
    paper: over eight times the size, a pause takes as long and a suspension 76 times as long; it is at least 387 pauses
    each: {vector: [1, 2, 3, 4, 5, 6, 7, 8]}
    tests:
      - pause_time[how=pause, vector=8] / pause_time[how=pause, vector=1] < 2
      - suspend_time[how=suspend, vector=8] / suspend_time[how=suspend, vector=1] > 4
      - suspend_time[how=suspend] / pause_time[how=pause] > 10
    swap: {vector: {8: 1}}
    turns_on: the disk's speed, which sets a suspension's time. The thesis's small checkpoints stayed in its page cache.
  c02:
    experiment: table-6.5
    says: Several jobs are suspended sooner one after another than all at once.
    paper: together takes 1.59 times as long for two, and 1.12 times for four
    each: {containers: [2, 4]}
    tests: suspend_time[mode=parallel] / suspend_time[mode=sequential] > 1
    swap: {mode: {parallel: sequential}}
    cpus: 4
  c03:
    experiment: table-6.6
    says: Containers can use 99% of their limits while the host has room. On a full host they cannot, and four less than one.
    paper: 99.8%; on a full host 94.1% for one container, and 89.5% for four
    each: {containers: [1, 2, 4], limits: [4, 8, 12, 16, 20]}
    tests:
      - usable_share >= 99
      - usable_share[containers=1, limits=24] < 99
      - usable_share[containers=4, limits=24] / usable_share[containers=1, limits=24] < 1
    swap: {limits: {24: 20}}
    requires:
      - that: a full host has less to give to four containers than to one
        tests: usage_at_swap[containers=4, limits=24] / usage_at_swap[containers=1, limits=24] < 0.99
        needs: a real host, since we give containers 22.6 GiB whatever their number
  c04:
    experiment: table-6.9
    says: With ample memory, VEMoC adds at most 3% to a job's time.
    paper: 0.98 to 1.00 times as long
    each: {job: [j1, j2], jobs: [1, 2, 5]}
    tests: turnaround[policy=vemoc] / turnaround[policy=container] <= 1.03
    swap: {policy: {vemoc: container}}
    requires:
      - that: VEMoC keeps the limits below the jobs' maxima
        tests: reserved[policy=vemoc] / reserved[policy=container] < 0.99
        needs: jobs that last many of its cycles
  c05:
    experiment: fig-6.10
    says: A job needs a limit that holds its working set, however large its footprint is.
    paper: figure only; J2 is level down to a quarter of its vector
    tests:
      - makespan[job=j2, limit=2] / makespan[job=j2, limit=4] <= 1.1
      - makespan[job=j1, limit=2] / makespan[job=j1, limit=4] > 1.25
      - makespan[job=j2, limit=0.75] / makespan[job=j2, limit=4] > 1.1
    swap: {limit: {2: 4, 0.75: 4}}
    turns_on: the speed of swap, which we take from the rates that the thesis measured
  c06:
    experiment: table-6.10
    says: Where two J1 jobs do not both fit, it is better to suspend one than to let both swap.
    paper: the two baselines take 1.55 and 1.60 times as long in all, and 2.02 and 2.09 times for the mean job
    each: {policy: [fair-share, best-effort]}
    tests: &slower
      - makespan / makespan[policy=vemoc] > 1
      - turnaround / turnaround[policy=vemoc] > 1
    swap: {policy: {vemoc: best-effort}}
    requires:
      - &suspends
        that: VEMoC preempts a job
        tests: preemptions[policy=vemoc] > 0
      - &swaps
        that: the jobs do not fit, and swap under Best Effort
        tests: swap[policy=best-effort] > 0
    turns_on: &cycle >-
      the point in VEMoC's cycle at which the jobs arrive. They are admitted 48 s apart, as for two points in three. At
      54 s, the first has all of its memory in time, the second swaps before it is suspended, and in a pilot VEMoC then took 928 s. It
      also turns on the speed of a checkpoint, which is what the thesis measured for one of this size.
  c07:
    experiment: table-6.10
    says: VEMoC ends a little sooner than running the two in turn, since the second has begun before it is suspended.
    paper: in turn takes 1.05 times as long
    tests: makespan[policy=guaranteed] / makespan[policy=vemoc] > 1
    swap: {policy: {vemoc: guaranteed}}
    requires: [*suspends]
    turns_on: *cycle
  c08:
    experiment: table-6.11
    says: By taking J2's cold pages, VEMoC runs J1 beside it with no preemption, and beats every baseline.
    paper: the baselines take 1.20 to 1.59 times as long in all, and 1.13 to 1.37 times for the mean job
    each: &baselines {policy: [guaranteed, fair-share, best-effort]}
    tests:
      - makespan / makespan[policy=vemoc] > 1
      - turnaround / turnaround[policy=vemoc] > 1
      - preemptions[policy=vemoc] <= 0
    swap: {policy: {vemoc: best-effort}}
    requires: [*swaps]
    turns_on: >-
      our VEMoC on today's Linux. Its probe of J1 evicts pages that J1 next needs 90 s later, so J1 passes for idle and is
      stolen from. Both jobs then swap, and J2 is suspended. That also happens at the other point in VEMoC's cycle.
      Best Effort is here as fast as the thesis's VEMoC was.
  c09:
    experiment: table-6.12
    says: On a host that is fully committed, VEMoC has both the earliest end and the shortest mean turnaround.
    paper: the baselines take 1.32 to 1.60 times as long in all, and 1.03 to 1.35 times for the mean job
    each: *baselines
    tests: *slower
    swap: {policy: {vemoc: best-effort}}
    requires:
      - *swaps
      - that: Best Effort slows the jobs, against two that have ample memory
        tests: turnaround[policy=best-effort] / turnaround[experiment=table-6.9, job=j1, jobs=2, policy=container] > 1.05
        needs: a host that cannot give the jobs all of the 23.5 GiB that it promises, as the thesis's could not
    turns_on: the speed of a checkpoint, if VEMoC suspends a job. Above 3 GiB ours is faster than the thesis's was.
  c10:
    experiment: table-6.11
    says: In all three scenarios, jobs use over 90% of VEMoC's limits, which is more than of any baseline's.
    paper: 96.9, 94.1 and 93.6%, against at best 96.4, 83.1 and 84.9%
    each: {<<: *baselines, experiment: &scenarios [table-6.10, table-6.11, table-6.12]}
    tests:
      - limit_use[policy=vemoc] > 90
      - limit_use[policy=vemoc] / limit_use > 1
    swap: {policy: {vemoc: best-effort}}
  c11:
    experiment: table-6.11
    says: In all three scenarios, VEMoC reserves less memory over time than Guaranteed or Fair Share.
    paper: Guaranteed reserves 1.11, 1.51 and 1.05 times as much, and Fair Share 2.35, 1.50 and 1.55 times
    each: {policy: [guaranteed, fair-share], experiment: *scenarios}
    tests: reserved / reserved[policy=vemoc] > 1
    swap: {policy: {vemoc: guaranteed}}
    turns_on: the suspension in scenario 2, as for c08
  c12:
    experiment: table-6.13
    says: With fifteen jobs VEMoC keeps within its own periods, and a job takes at most a fifth longer than alone. This times our own code, and not the author's.
    paper: a cycle takes 0.38 of its interval and a sweep 0.94 of its period; a job takes 1.12 times as long
    given: {jobs: 15}
    tests:
      - cycle_share < 0.5
      - sweep_share < 1
      - turnaround / turnaround[jobs=1] <= 1.2
    swap: {jobs: {15: 1}}
    cpus: 16
    requires:
      - that: a sweep takes longer for fifteen jobs than for one
        tests: sweep_time / sweep_time[jobs=1] > 1
