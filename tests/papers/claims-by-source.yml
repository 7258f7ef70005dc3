# Each claim, and the table, figure or experiment of its source that supports it.

# Damien Carver, "Advanced Consolidation for Dynamic Containers", PhD thesis, Sorbonne Université, 2019.
carver2019:
  fig-3.1: [cgroups-isolate]
  fig-4.2: [active-tenant-hurt]
  fig-4.4: [shared-lru-is-right]
  fig-4.5: [fast-disk-hides-errors]
  fig-5.3: [rotate-ratio-goes-stale]
  fig-5.5: [idle-ratio-sees-idle]
  table-7.2: [dc-beats-nop, dc-near-opt, ir-wins-small-workingset, sacdc-helps-only-in-memory,
    rotate-ratio-is-poor, more-monitoring-is-worse, reload-has-a-price, monitoring-costs]
  fig-7.3: [clocks-learn-by-error]

# Rodopi Kosteli, "Adaptive Memory Reclamation in Multitenant Cloud Systems", M.Sc. thesis, University of
# Ioannina, 2025.
kosteli2025:
  table-6.3: [c01]
  table-6.4: [c02]
  fig-6.2: [c03]
  fig-6.7: [c04]
  fig-6.9: [c05]
  fig-6.10: [c06]
  table-6.8: [c07, c08, c09]
  table-6.10: [c10]
  table-6.11: [c11]
  table-6.12: [c12]

# Francis Laniel, Damien Carver, Julien Sopena, Franck Wajsburt, Jonathan Lejeune and Marc Shapiro,
# "MemOpLight: Leveraging application feedback to improve container memory consolidation", NCA 2020.
laniel2020:
  table-4: [stock-does-not-isolate, limits-isolate, stock-consolidates-weakly, partition-strands-memory,
    soft-frees-stopped-memory, feedback-consolidates, donor-unharmed, feedback-wins-contention,
    feedback-frees-stopped-memory, isolation-costs-small-tenant]
  table-6: [most-total-work]
  table-7: [most-time-satisfied]
  sweep-percent: [step-size-is-minor]
  sweep-period: [long-period-hurts]
  no-yellow: [yellow-must-give]

# Carlos Henrique Zilves Nicodemus, "Managing Vertical Memory Elasticity in Containers", D.Sc. thesis,
# Universidade Federal Fluminense, 2020.
nicodemus2020:
  table-6.3: [c01]
  table-6.5: [c02]
  table-6.6: [c03]
  table-6.9: [c04]
  fig-6.10: [c05]
  table-6.10: [c06, c07]
  table-6.11: [c08, c10, c11]
  table-6.12: [c09]
  table-6.13: [c12]

# Prashanth, "Adaptive memory management frameworks for derivative clouds", M.Tech. thesis, IIT Bombay, 2017.
prashanth2017:
  table-1.2: [c01]
  fig-4.2: [c02]
  fig-4.3: [c03]
  fig-4.4: [c04]
  fig-4.6: [c05]
  fig-4.7: [c06, c07]
  fig-4.8: [c08]
  fig-4.9: [c09]
  fig-5.3: [c10]
  fig-5.7: [c11]
  fig-5.8: [c12]
