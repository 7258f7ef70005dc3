least_scale: {memory: 25%, time: 100%}
claims:
  c01:
    experiment: table-6.3
    says: Under the service, a tenant of anonymous memory holds about what it uses, and under half of what it allocated.
    paper: 0.98, 1.01 and 1.04 of its demand; 0.29, 0.23 and 0.18 of its allocation
    each: {pattern: [10/10, 20/10, 40/10]}
    tests:
      - 0.8 < footprint / demand < 1.25
      - footprint / allocated < 0.5
    swap: {experiment: {table-6.3: no-service}}
  c02:
    experiment: table-6.4
    says: Where low demand lasts at least as long as high, a file-backed tenant keeps more that it does not use.
    paper: 1.49, 1.83, 1.48 and 1.43 of its demand, against 0.98, 1.01, 1.04 and 1.21
    each: {pattern: [10/10, 20/10, 40/10, 80/10]}
    tests: (footprint / demand) / (footprint[experiment=table-6.3] / demand[experiment=table-6.3]) > 1
    swap: {experiment: {table-6.4: table-6.3}}
  c03:
    experiment: fig-6.2
    says: The faster demand alternates, the less closely the footprint follows it.
    paper: near 1 with high phases of 8 s, and more with shorter ones
    each: {times: [4, 8]}
    tests: tracking[shorter=1] / tracking[shorter=8] > 1
    swap: {shorter: {1: 8}}
  c04:
    experiment: fig-6.7
    says: Doubling the stresser's cores changes the tenant's footprint by under 15%.
    paper: figure only
    given: {memory: anonymous}
    tests: 0.85 < footprint[cores=2/4] / footprint[cores=2/2] < 1.15
    swap: {cores: {2/4: no service}}
    cpus: 6
  c05:
    experiment: fig-6.9
    says: With four stresser threads on each core, the footprint stays higher than with one.
    paper: figure only; the lowest is at two cores and two threads
    each: {cores: [1, 3]}
    tests: tracking[per_core=4] / tracking[per_core=1] > 1
    swap: {per_core: {4: 1}}
    cpus: 6
  c06:
    experiment: fig-6.10
    says: Two tenants' footprint follows their demand too, and more closely if their memory is anonymous.
    paper: 0.92 of the demand for anonymous memory, and 1.31 for files
    tests:
      - tracking[case=anonymous] / tracking[case=file] < 1
      - 0.8 < tracking[case=anonymous] < 1.25
      - tracking[case=file] <= 1.5
    swap: {case: {anonymous: file}}
  c07:
    experiment: table-6.8
    says: Senpai shrinks a MapReduce job, and the service shrinks it more.
    paper: the service leaves 0.64 and 0.71 of what Senpai does, and 0.62 and 0.47 of the unmanaged footprint
    each: &jobs {job: [grep, kmeans]}
    tests:
      - footprint[policy=service] / footprint[policy=senpai] < 1
      - footprint[policy=senpai] / footprint[policy=none] < 1
    swap: {policy: {service: none}}
    requires:
      - &stalls
        that: Senpai's limit binds, so that the job stalls
        tests: stall[policy=senpai] > 0
        needs: a longer job
  c08:
    experiment: table-6.8
    says: The service makes a MapReduce job at most a tenth slower.
    paper: 1.08 times as long for Grep, and 1.004 for KMeans
    each: *jobs
    tests: makespan[policy=service] / makespan[policy=none] <= 1.10
    swap: {policy: {service: none}}
    cpus: 6
    requires:
      - that: the service shrinks the job
        tests: footprint[policy=service] / footprint[policy=none] < 0.95
        needs: a longer job
  c09:
    experiment: table-6.8
    says: A job stalls more under the service than under Senpai, but for under 1% of its run.
    paper: 1.27 and 2.8 times as long; 0.2% and 0.3% of the run
    given: {policy: service}
    each: *jobs
    tests:
      - stall / stall[policy=senpai] > 1
      - stall / makespan < 0.01
    swap: {policy: {service: senpai}}
    cpus: 6
    requires: [*stalls]
  c10:
    experiment: table-6.10
    says: A stresser that checks for refaults an eighth as often frees more, and stalls the tenant more.
    paper: 0.82 times the footprint, and 1.86 times the stall
    tests:
      - footprint[min_chunks=1024] / footprint[min_chunks=128] < 1
      - stall[min_chunks=1024] / stall[min_chunks=128] > 1
    swap: {min_chunks: {1024: 128}}
  c11:
    experiment: table-6.11
    says: Each rise in the refault threshold lowers the footprint and lengthens the stall.
    paper: 1.53, 1.13 and 0.96 of the demand, and 9.8 times the stall from first to last
    tests:
      - tracking[rrt=0.03] / tracking[rrt=0.01] < 1
      - tracking[rrt=0.05] / tracking[rrt=0.03] < 1
      - stall[rrt=0.03] / stall[rrt=0.01] > 1
      - stall[rrt=0.05] / stall[rrt=0.03] > 1
    swap: {rrt: {0.03: 0.01, 0.05: 0.01}}
  c12:
    experiment: table-6.12
    says: Aiming at the min watermark stalls the tenant at least half as long again as aiming at the low one.
    paper: 18.83 s against 0.4 s, though Table 6.10 gives 11.78 s for the same default
    tests: stall[watermark=min] / stall[watermark=low] > 1.5
    swap: {watermark: {min: low}}
