cite: >-
  Carlos Henrique Zilves Nicodemus, "Managing Vertical Memory Elasticity in Containers", D.Sc. thesis, Universidade
  Federal Fluminense, 2020.
seed: 2020
featured: scenarios
set:
  kernel: debian-6.12-classic
  schedule: nicodemus2020/batch
  policy: &vemoc vemoc:speedup=$speedup:shrink=$shrink
left_out:
  - Appendix A, which compares platforms and has no memory policy.
  - Tables 6.1 and 6.2, which compare container engines.
notes:
  - Containers run under crun. The published values beside ours are those for LXC.
  - Jobs are paced at 10,000 pages a second, which is what the thesis's times come to. They are not pinned to cores.
  - A parent cgroup's limit gives the memory on offer. The kernel has the classic LRU, as the thesis's Linux 4.20 had.
quick_notes:
  - Memory and every speed are a quarter of the thesis's, so jobs take as long as they did there.
  - One cap for all containers keeps the thesis's rates of swapping out and in, against the jobs' pace. It has no seeks.
  - Unless an experiment says otherwise, a checkpoint moves as fast as the thesis's did up to 3 GiB, into its page cache.

experiments:
  table-6.3:
    about: The time to pause or suspend one job, by its size.
    set:
      pace: {paper: 10000/s, quick: 100000/s}
      <<: &preempted
        policy: preempt:how=$how:together=$together:at=$(vector * GiB)
        together: false
        dump: 128MiB/s
        sample_period: 1s
    vary: {how: [pause, suspend], vector: [1, 2, 3, 4, 5, 6, 7, 8]}
    thin: [{vector: [1, 8]}]
    repeats: &few {paper: 10, quick: 3}
    quick_notes: The job hurries to its size, since only the preemption is timed. Checkpoints have the disk's speed.
  table-6.5:
    about: The time to suspend several jobs, one by one or together.
    set: {<<: *preempted, how: suspend, vector: 2, others: $(containers - 1)}
    vary:
      containers: [1, 2, 4, 6, 8]
      mode: {sequential: {}, parallel: {together: true}}
    thin: [{containers: [2, 4]}]
    repeats: {paper: 10, quick: 1}
    # The paper profile shares trials between experiments, which must then have one seed.
    seed: &again {paper: 2020, quick: 2021}
    quick_notes: Checkpoints have the disk's speed. Each arm runs once, since one CPU cannot decide its claim.
  fig-6.6:
    about: One job's memory as it is suspended and resumed.
    set: {policy: preempt:how=suspend:hold=$(10 * second):at=$(vector * GiB), vector: 2}
    repeats: 1
    notes: The job makes four passes and not two, and the host's own memory is not shown.
  table-6.6:
    about: How much of their limits containers can use before they swap (Tables 6.6 to 6.8).
    set: {schedule: nicodemus2020/full-host, policy: partition}
    vary:
      containers: [1, 2, 4]
      limits: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24]
    only:
      - {containers: 1}
      - {containers: 2, limits: [2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24]}
      - {containers: 4, limits: [4, 8, 12, 16, 20, 24]}
    thin: [{limits: [20, 24]}]
    repeats: 3
    notes:
      - Usage is read at the first sample after every container has swapped. The host's own memory is not shown.
      - Containers get 22.6 of the 24 GiB, as on the thesis's host. That they cannot use limits of 24 GiB follows from this.
  table-6.9:
    about: Jobs with ample memory, with and without VEMoC.
    set: {first_job: $job, other_jobs: $job, others: $(jobs - 1)}
    vary:
      job: [j1, j2]
      jobs: [1, 2, 5]
      policy: {container: stock, vemoc: *vemoc}
    thin: [{jobs: 2}]
    repeats: {paper: 20, quick: 3}
    notes: Jobs outside any container are not run.
  fig-6.10:
    about: One job under fixed limits.
    target: {paper: "", quick: uml}
    set: {kernel: {paper: debian-6.12-classic, quick: memshift-6.12}, policy: guaranteed, first_job: $job, turns: 1.5, host: 6}
    vary: {job: [j1, j2], limit: [4, 3.5, 3, 2.5, 2, 1.5, 1, 0.75]}
    thin: [{limit: [4, 2]}, {job: j2, limit: 0.75}]
    repeats: *few
    notes: The thesis does not give its steps.
  fig-6.11:
    about: The limit that VEMoC gives one job as it runs (Figures 6.11 to 6.13).
    vary: {first_job: [j1, j2, j4]}
    repeats: 1
  table-6.10:
    about: Two J1 jobs 50 s apart, in 6 GiB.
    set: {host: 6, others: 1, gap: 50, turns: 2}
    vary: &policies
      policy: {guaranteed: guaranteed, fair-share: fair-share, best-effort: best-effort, vemoc: *vemoc}
    repeats: *few
  table-6.11:
    about: J2, and J1 after 100 s, in 6 GiB.
    set: {host: 6, first_job: j2, others: 1, gap: 100, turns: 1.5}
    vary: *policies
    repeats: *few
  table-6.12:
    about: J2, and five J1 jobs 10 s apart, on the whole host.
    set: {first_job: j2, others: 5, gap: 10, turns: 2, deadline: 3600}
    vary: *policies
    repeats: *few
    seed: *again
    quick_notes: Fair Share gives each J1 2% less than its vector, so every page that it visits again comes from swap. The five
      share one cap, and so take far longer than in the thesis.
  table-6.13:
    about: VEMoC's own cost, with up to fifteen jobs of 1 GiB.
    set: {vector: 1, gap: 5, others: $(jobs - 1)}
    vary: {jobs: [1, 5, 10, 15]}
    thin: [{jobs: [1, 15]}]
    repeats: *few
