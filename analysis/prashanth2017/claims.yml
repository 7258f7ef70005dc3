least_scale: {memory: 25%, time: 100%}
claims:
  c01:
    experiment: table-1.2
    says: Under stock limits of 1:2, pressure takes away the lead of the better provisioned MongoDB.
    paper: high over low is 0.98 under pressure, and 1.08 without
    given: {case: observed}
    tests:
      - squeezed_throughput[tenant=mongo-high] / squeezed_throughput[tenant=mongo-low] <= 1
      - >-
        (squeezed_throughput[tenant=mongo-high] / squeezed_throughput[tenant=mongo-low])
        / (squeezed_throughput[case=no-pressure, tenant=mongo-high] / squeezed_throughput[case=no-pressure, tenant=mongo-low])
        < 1
    swap: {case: {observed: no-pressure}}
    requires:
      - that: the better provisioned server has a lead without pressure
        given: {case: no-pressure}
        tests: squeezed_throughput[tenant=mongo-high] / squeezed_throughput[tenant=mongo-low] > 1
        needs: real servers under an unpaced load
  c02:
    experiment: fig-4.2
    says: While tenants exceed their soft limits, soft limit reclaim does most of the work, and equal excess pays equally.
    paper: figure only
    tests:
      - soft_share_in_excess > 0.5
      - loss_balance > 0.8
    swap: {experiment: {fig-4.2: fig-4.3}}
    requires:
      - that: soft limit reclaim runs
        tests: soft_share > 0.01
        needs: a kernel that honours the soft limit of cgroup v1
  c03:
    experiment: fig-4.3
    says: Below the soft limits all reclaim is global, and it treats equal tenants less evenly.
    paper: no soft limit reclaim; the unevenness is in the figure only
    tests:
      - soft_share < 0.01
      - unevenness / unevenness[experiment=fig-4.2] > 1
    swap: {experiment: {fig-4.3: fig-4.2}}
    may_rest: true
  c04:
    experiment: fig-4.4
    says: A single request to soft limit reclaim takes at least a tenth more page cache than it takes anonymous memory.
    paper: under 25 MB of anonymous memory, and no bound on page cache
    tests: request_size[memory=file] / request_size[memory=anonymous] > 1.1
    swap: {memory: {file: anonymous}}
    requires:
      - that: a tenant's excess is over the 25 MB that one request is said to take
        each: {memory: [anonymous, file]}
        tests: excess[tenant=hogger1] > 24
        needs: larger tenants
    turns_on: the hoggers' paces. One writes its file a sixth as fast as the other its memory, since writing back is costly to emulate.
  c05:
    experiment: fig-4.6
    says: The stock controller evens out the excess in bytes, so a balloon pulls usage away from the 1:2 of the limits.
    paper: the ratio is below 2 from 100 s to 300 s
    each: {pair: [redis, mongo]}
    tests:
      - median_usage_ratio[stage=squeezed] / median_usage_ratio[stage=calm] < 1
      - abs(median_excess_ratio[stage=squeezed] - 1) - abs(median_excess_ratio[stage=calm] - 1) < 0
    swap: {stage: {squeezed: calm}}
  c06:
    experiment: fig-4.7
    says: The weighted controller keeps usage nearer to 1:2 than the stock one, wherever the soft limits are.
    paper: the ratio stays near 2
    given: {pair: mongo}
    each: {limits: [soft=hard, soft<hard]}
    tests: ratio_error / ratio_error[experiment=fig-4.7-stock] < 1
    swap: &stock {experiment: {fig-4.7: fig-4.7-stock}}
    may_rest: [soft]  # Nobody can exceed a soft limit that equals the hard one.
    requires:
      - that: the stock controller strays from 1:2
        tests: ratio_error[experiment=fig-4.7-stock] > 0.1
        needs: a balloon that takes more
  c07:
    experiment: fig-4.7-stock
    says: The stock controller favours the low-priority MongoDB, and the weighted one brings the two closer.
    paper: figure only; stock favours the low one from 100 s to 200 s
    given: {limits: soft<hard}
    tests:
      - squeezed_throughput[tenant=mongo-high] / squeezed_throughput[tenant=mongo-low] < 1
      - >-
        abs(squeezed_throughput[experiment=fig-4.7, tenant=mongo-high]
        / squeezed_throughput[experiment=fig-4.7, tenant=mongo-low] - 1)
        - abs(squeezed_throughput[tenant=mongo-high] / squeezed_throughput[tenant=mongo-low] - 1) < 0
    swap: *stock
  c08:
    experiment: fig-4.8
    says: A gold tenant keeps nine tenths of its memory until the silver ones are down to a quarter of theirs.
    paper: figure only
    tests: gold_kept >= 0.9
    swap: {experiment: {fig-4.8: fig-4.8-stock}}
  c09:
    experiment: fig-4.9
    says: With a cap on what one request takes, usage stays nearer to the weights.
    paper: the cap of 50 MB is better most of the time
    given: {pair: mongo}
    tests: ratio_error[policy=capped] / ratio_error[policy=uncapped] < 1
    swap: {policy: {capped: uncapped}}
    requires:
      - that: usage strays from 1:2 without the cap
        tests: ratio_error[policy=uncapped] > 0.1
        needs: a kernel that takes far more than the cap in one request
  c10:
    experiment: fig-5.3
    says: A hypervisor's cache can stand in for guest memory where data is in files, but not where it is anonymous.
    paper: file-backed servers stay nearly level, and Redis loses most
    each: {server: [web, mongo]}
    tests:
      - steady_goodput[split=2:6] / steady_goodput[split=8:0] >= 0.8
      - >-
        steady_goodput[split=2:6] / steady_goodput[split=8:0]
        - steady_goodput[server=redis, split=2:6] / steady_goodput[server=redis, split=8:0] > 0
      - >-
        steady_goodput[split=2:6] / steady_goodput[split=8:0]
        - steady_goodput[server=mysql, split=2:6] / steady_goodput[server=mysql, split=8:0] > 0
    quick_caution: the stand-ins are paced, so this shows whether the cache keeps up with them, and not what a hit costs
    swap: {server: {web: redis, mongo: redis}}
  c11:
    experiment: fig-5.7
    says: Where memory can cache only half of the working set, memory and SSD together beat either alone.
    paper: at least 7000 against 6000 op/s for the web server
    each: {server: [web, mongo]}
    tests:
      - steady_goodput[split=4:4] / steady_goodput[experiment=fig-5.2, cache=memory] > 1
      - steady_goodput[split=4:4] / steady_goodput[experiment=fig-5.2, cache=ssd] > 1
    quick_caution: it rests on the order of the prices, and we set the disk's and the least of the SSD's
    swap: {split: {"4:4": "0:8"}}
    requires:
      - that: a hit on the SSD costs more than one in memory
        given: {split: "4:4"}
        tests: price[served_by=SSD] / price[served_by=memory] > 1
        needs: a real SSD
  c12:
    experiment: fig-5.8
    says: All four applications meet their targets only if their memory limits are sized together with the cache.
    paper: only the sized limits meet all four targets
    each: {limits: [none, equal]}
    tests:
      - worst_attainment[limits=sized] >= 1
      - worst_attainment < 1
      - >-
        (attainment[limits=sized, tenant=redis|mysql] - attainment[tenant=redis|mysql])
        - (attainment[limits=sized, tenant=mongo|web] - attainment[tenant=mongo|web]) > 0
    quick_caution: the search's turns are too short for the cache's content to settle, so it may keep a worse partition
    swap: {limits: {sized: equal}}
