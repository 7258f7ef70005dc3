about: A batch job that reads one file once, with cat. An operation is one 4 KiB page.
least_data: 1MiB
overhead: 1MiB
prepare: >-
  python3 -c 'import random, sys; random.seed({{ seed }})
  or sys.stdout.buffer.writelines(random.randbytes(4096) for _ in range({{ data // 4096 }}))' > file
warm: cat /dev/null && date && echo
load:
  parser: lines
  latencies: []
  batch: true
  command: >-
    began=$(date +%s%N) && cat file > /dev/null &&
    ns=$(($(date +%s%N) - began)) &&
    printf 't=%d.%09d ops=%d\n' $((ns / 1000000000)) $((ns % 1000000000)) {{ data // 4096 }}
