about: A batch job that makes four passes over fresh anonymous memory. The rate is its pace in pages a second.
tools: [toucher]
params: {job: j1}
choices:
  job: [j1, j2, j4]
least_data: 1MiB
overhead: 2MiB
warm: cat /usr/local/bin/toucher > /dev/null
load:
  parser: lines
  batch: true
  # Most of what a long job costs a guest is its waking. It makes up for 20 ms of timer slack as it goes.
  command: >-
    {% if rate and 4 * data / 4096 / rate > 60 %}echo 20000000 > /proc/self/timerslack_ns &&{% endif %}
    exec toucher job {{ job }} {{ (data * working_set) | int }} {{ rate or 0 }}
