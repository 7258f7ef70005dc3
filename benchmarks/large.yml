about: Three tenants of 1 GiB take turns to rest for six minutes, and the pool holds two.
pool: {memory: 2160MiB, swap: 0, disk: 64MiB/s}
tenants:
  a: &tenant {workload: toucher, data: 1GiB, params: {memory: file, order: random, block: 64KiB}}
  b: *tenant
  c: *tenant
phases:
  - {name: a rests, for: 1min, load: &bc {b: 1000/s, c: 1000/s}}
  - {name: b rests, for: 1min, load: &ac {a: 1000/s, c: 1000/s}}
  - {name: c rests, for: 1min, load: &ab {a: 1000/s, b: 1000/s}}
  - {name: a rests again, for: 1min, load: *bc}
  - {name: b rests again, for: 1min, load: *ac}
  - {name: c rests again, for: 1min, load: *ab}
