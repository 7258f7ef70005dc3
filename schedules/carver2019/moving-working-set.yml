about: A has a large fixed working set, and B a small one that keeps moving (Carver 2019, Figure 3.1).
parameters:
  MB: {paper: 1MB, quick: 250kB}
  workload: {paper: fio-pattern, quick: toucher}
  fixed: {paper: {pattern: moving}, quick: {memory: file, order: random, block: 256KiB}}
  moving: {paper: {pattern: moving}, quick: {memory: file, order: random, block: 256KiB, moves: 4}}
  pace: {paper: 10000/s, quick: {clients: 1, think: 4ms}}
  b_pace: {paper: {rate: 2000/s, working_set: 5%}, quick: {clients: 1, think: 8ms, working_set: 5%}}
  second: 1s
# The pool holds both working sets.
pool: {memory: $(1024 * MB), pressure: machine, disk: $(40 * MB / second)}
tenants:
  A: {workload: $workload, params: $fixed, data: $(720 * MB)}
  B: {workload: $workload, params: $moving, data: $(2000 * MB)}
phases:
  - {name: warm-up, for: 2min, load: {A: $pace}, scored: false}
  - {name: before, for: 1min, load: {A: $pace}}
  - {name: together, for: 7min, load: {A: $pace, B: $b_pace}}
  - {name: after, for: 2min, load: {A: $pace}}
