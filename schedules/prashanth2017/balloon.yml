about: A balloon squeezes two Redis and two MongoDB servers, each pair sized 1:2 (Prashanth 2017, Table 4.2).
parameters:
  GB: {paper: 1GB, quick: 250MB}
  second: 1s
  servers: {paper: 1, quick: 0}
  ycsb: {paper: &ycsb {reads: 50%}, quick: *ycsb}
  in_memory: {paper: &in_memory {order: random, block: 16KiB}, quick: *in_memory}
  in_a_file: {paper: &in_a_file {memory: file, order: random, block: 256KiB}, quick: *in_a_file}
  redis: $('redis-ycsb' if servers else 'toucher')
  redis_settings: $(ycsb if servers else in_memory)
  mongo: $('mongodb' if servers else 'toucher')
  mongo_settings: $(ycsb if servers else in_a_file)
  rate: {paper: max, quick: 100/s}
  closed_loop: {paper: &closed {clients: 1, think: 10ms}, quick: *closed}
  pace: $(rate if servers else closed_loop)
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
