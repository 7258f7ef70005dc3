about: B stays as busy as ever, but on a twentieth of its data. Does C get the pages that B no longer uses?
# The pool holds A, C and what B still uses. C's share is under three fifths of what it needs. A reload takes 13 s.
# At half this size, the containers' own memory is a noticeable part of what C can gain.
pool: {memory: 392MiB, swap: 0, disk: 12MiB/s}
tenants:
  a: {workload: toucher, data: 160MiB, share: 176MiB, params: &reads {memory: file, order: random, block: 128KiB}}
  b: {workload: toucher, data: 160MiB, share: 124MiB, params: *reads}
  c: {workload: toucher, data: 160MiB, params: *reads}
phases:
  - {name: warm-up, for: 35s, load: {a: 720/s, b: 360/s}, scored: false}
  - {name: b shrinks, for: 15s, load: {a: 720/s, b: &little {rate: 360/s, working_set: 5%}}}
  - {name: c awake, for: 110s, load: {a: 720/s, b: *little, c: 360/s}}
