about: A balloon squeezes two Redis and two MongoDB servers, each pair sized 1:2 (Prashanth 2017, Table 4.2).
parameters:
  GB: {paper: 1GB, quick: 250MB}
  second: 1s
  redis: {paper: redis-ycsb, quick: toucher}
  redis_settings: {paper: {reads: 50%}, quick: {order: random, block: 16KiB}}
  mongo: {paper: mongodb, quick: toucher}
  mongo_settings: {paper: {reads: 50%}, quick: {memory: file, order: random, block: 256KiB}}
  pace: {paper: max, quick: {clients: 1, think: 10ms}}
  # In GB and seconds.
  machine: 20
  step: 1.5
  floor: 3.5
  calm: 50
  interval: 20
  soft_limit: 0.5
  gold: 0
# The thesis's guest has its disks on the network.
pool: {memory: $(machine * GB), pressure: machine, swap: $(8 * GB), device: cloud}
tenants:
  redis-low: &redis {workload: $redis, params: $redis_settings, data: $(1.3 * GB), share: $(soft_limit * GB)}
  redis-high: {<<: *redis, data: $(2.6 * GB), share: $(2 * soft_limit * GB), weight: $(1 if gold else 2)}
  mongo-low: &mongo {workload: $mongo, params: $mongo_settings, data: $(1.3 * GB), share: $(soft_limit * GB)}
  mongo-high: {<<: *mongo, data: $(2.6 * GB), share: $(2 * soft_limit * GB), weight: $(1000 if gold else 2)}
phases:
  - name: warm-up
    for: 120s
    scored: false
    load: &all {redis-low: $pace, redis-high: $pace, mongo-low: $pace, mongo-high: $pace}
  - {name: calm, for: $(calm * second), load: *all}
  - repeat: $(ceil((machine - floor) / step))
    phases:
      - {name: step $turn, for: $(interval * second), pool: "$(max(floor, machine - step * turn) * GB)", load: *all}
