about: A fifth of a tenant's memory is always in use, and the rest in every other minute (Carver 2019, Figure 5.5).
parameters:
  MB: {paper: 1MB, quick: 250kB}
  pace: {paper: max, quick: 50000/s}
pool: {memory: $(2000 * MB), swap: $(1000 * MB)}
tenants:
  A: {workload: toucher, data: $(1000 * MB)}
phases:
  - repeat: 2
    phases:
      - {for: 1min, load: {A: {rate: $pace, working_set: 20%}}}
      - {for: 1min, load: {A: $pace}}
