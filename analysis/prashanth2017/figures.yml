labels: {hogger1: Hogger 1, hogger2: Hogger 2, redis: Redis, mongo: MongoDB, mysql: MySQL, web: Web server, ssd: SSD}
figures:
  fig-1.2:
    caption: Throughput of two MongoDB servers.
    experiment: table-1.2
    kind: lines
    measures: goodput
    x: t
    series: tenant
    panels: case
  table-1.2:
    caption: Mean throughput over the seconds of pressure, and over the same seconds without it.
    experiment: table-1.2
    kind: bars
    measures: squeezed_throughput
    x: case
    series: tenant
  fig-4.2ab: &tenants {experiment: fig-4.2, kind: lines, measures: [excess, lost], x: t, series: tenant}
  fig-4.2c: &reclaim
    experiment: fig-4.2
    kind: lines
    measures: [soft_reclaimed, global_reclaimed]
    x: t
    series: measure
    labels: {value: Reclaimed (MiB), soft_reclaimed: Soft limit, global_reclaimed: Global}
  fig-4.3a: {<<: *tenants, experiment: fig-4.3, measures: footprint}
  fig-4.3b: {<<: *reclaim, experiment: fig-4.3}
  fig-4.4: {<<: *tenants, experiment: fig-4.4, measures: excess, panels: memory}
  fig-4.4-requests: {experiment: fig-4.4, kind: bars, measures: request_size, x: memory}
  fig-4.6abc: {<<: *tenants, experiment: fig-4.6, measures: [footprint, excess, goodput]}
  fig-4.6d: {experiment: fig-4.6, kind: lines, measures: usage_ratio, x: t, series: pair}
  fig-4.7ab:
    <<: *tenants
    experiment: fig-4.7
    measures: footprint
    panels: limits
    where: {tenant: &mongos [mongo-low, mongo-high]}
  fig-4.7c:
    caption: The two MongoDB stand-ins' usage as a balloon grows. Their limits and weights are 1:2.
    experiment: &both [fig-4.7-stock, fig-4.7]
    kind: lines
    measures: usage_ratio
    x: t
    series: experiment
    panels: limits
    where: {pair: mongo}
    labels: &controllers {fig-4.7-stock: Stock, fig-4.7: Weights, experiment: Controller}
  fig-4.7de:
    <<: *tenants
    experiment: *both
    measures: goodput
    panels: experiment
    where: {limits: soft<hard, tenant: *mongos}
    labels: *controllers
  fig-4.8: &gold
    <<: *tenants
    experiment: fig-4.8
    measures: footprint
    where: {tenant: *mongos}
    labels: {mongo-high: Gold, mongo-low: Silver}
  fig-4.8-stock: {<<: *gold, experiment: fig-4.8-stock}
  fig-4.8-servers:
    <<: *tenants
    caption: Real Redis and MongoDB servers under the weighted controller, where one is a thousand times as heavy as the others.
    experiment: fig-4.8-servers
    measures: footprint
    labels: {mongo-high: mongo-high (gold)}
  fig-4.9: {experiment: fig-4.9, kind: lines, measures: usage_ratio, x: t, series: policy, where: {pair: mongo}}
  fig-5.2:
    caption: Throughput with a cache of 0.5 GB of memory, or of 1 GB of SSD.
    experiment: fig-5.2
    kind: bars
    measures: steady_goodput
    x: cache
    panels: server
    labels: {cache=memory: "memory, half as large"}
    own_scales: true
  fig-5.3:
    caption: Throughput as memory moves from the VM to the cache.
    experiment: fig-5.3
    kind: bars
    measures: steady_goodput
    x: split
    panels: server
    columns: 2
    own_scales: true
    labels: {split: "In the VM : in the cache"}
  table-5.1:
    caption: The cache's counters, as predicted and as observed.
    experiment: table-5.1
    kind: table
    measures: [predicted_account, cache_account]
    x: counter
    series: case
  table-5.1-balance:
    caption: How far a level's use is from the sum of its counters, at the worse level.
    experiment: table-5.1
    kind: table
    measures: cache_imbalance
    x: case
  fig-5.7:
    caption: Throughput as 1 GB of cache moves from memory to SSD.
    experiment: fig-5.7
    kind: bars
    measures: steady_goodput
    x: split
    panels: server
    own_scales: true
    labels: {split: "Memory : SSD"}
  fig-5.7-prices:
    caption: What a read of one page costs, by what serves it.
    experiment: fig-5.7
    kind: dots
    measures: price
    x: served_by
    where: {split: "4:4", server: mongo}
    log: true
    labels: {served_by: Served by}
  fig-5.8:
    caption: Throughput over the target, with the best cache partition that the search found.
    experiment: fig-5.8
    kind: bars
    measures: attainment
    x: tenant
    series: limits
    labels: {none: No limits, equal: Equal limits, sized: Sized limits}
