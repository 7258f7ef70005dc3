about: Three tenants take turns to rest, and the pool holds two. Does memory follow the load each time?
# A share holds three quarters of a tenant's data. A reload takes 13 s.
# Two busy tenants leave the third over 32 MiB, since MGLRU treats a cgroup under 16 MiB differently.
pool: {memory: 291MiB, swap: 0, disk: 10MiB/s}
tenants:
  a: &tenant {workload: toucher, data: 128MiB, params: {memory: file, order: random, block: 128KiB}}
  b: *tenant
  c: *tenant
phases:
  # Each reads its data once, so that `ample` misses no more.
  - {name: c warms up, for: 20s, load: {c: 480/s}, scored: false}
  - {name: warm-up, for: 20s, load: {a: 480/s, b: 480/s}, scored: false}
  - {name: a rests, for: 40s, load: {b: 480/s, c: 480/s}}
  - {name: b rests, for: 40s, load: {a: 480/s, c: 480/s}}
  - {name: c rests, for: 40s, load: {a: 480/s, b: 480/s}}
