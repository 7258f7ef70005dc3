about: Reads all the files of another tenant (`files_of`) in order, again and again. An operation is one block.
params: {block: 64KiB}
requires: [0 < block <= data]
overhead: 8MiB
warm: python3 -ISc "import os, time"
load:
  parser: lines
  latencies: [mean]
  operation_bytes: block
  command: >-
    exec python3 -IS /opt/memshift/workloads/backup/backup.py
    {{ block }} {{ rate or 0 }} {{ [(data * working_set) | int, block] | max }}
