"""What a workload's folder and a tenant's entry may say, before anything is built."""

import subprocess

import pytest

from memshift.errors import BadInput
from memshift.spec import catalogue
from memshift.spec.resolving import load_schedule
from memshift.spec.trial import check_commands, program
from memshift.spec.workload import load_workload

CATALOGUE = list(catalogue.entries(catalogue.Kind.WORKLOADS))
LOAD = "load: {parser: lines, command: 'true'}"


@pytest.fixture
def schedule(write):
    def load(workload, *loads, more=""):
        phases = ", ".join(f"{{for: 5s, load: {{a: {load}}}}}" for load in loads)
        tenants = f"{{a: {{workload: {workload}, data: 64MiB, {more}}}}}"
        return load_schedule(
            str(write("s.yml", f"pool: {{memory: 1GiB}}\ntenants: {tenants}\nphases: [{phases}]"))
        )

    return load


def load_runs(schedule):
    return program(schedule.tenants[0], schedule.phases, seed=1).load_runs


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_load_of_each_workload_is_a_distinct_valid_command(schedule, name):
    paced = (
        [] if name.startswith(("hadoop", "cat")) else ["120/s", "240/s", "{rate: 240/s, working_set: 10%}"]
    )
    resolved = schedule(name, "max", "idle", "stopped", *paced)
    check_commands(resolved)
    commands = [load_run.command for load_run in load_runs(resolved)]
    assert len(set(commands)) == 1 + len(paced)
    for command in commands:
        assert "None" not in command
        assert subprocess.run(["sh", "-nc", command], check=False).returncode == 0


def test_a_tool_with_a_queue_starts_afresh_at_each_boundary(schedule):
    assert [(each.start, each.end) for each in load_runs(schedule("mariadb", "9/s", "9/s"))] == [
        (0, 5),
        (5, 10),
    ]
    assert [(each.start, each.end) for each in load_runs(schedule("redis-memtier", "8/s", "8/s"))] == [
        (0, 10)
    ]


def test_memtier_gets_the_rate_of_one_connection(schedule):
    (load_run,) = load_runs(schedule("redis-memtier", "1000/s", more="params: {connections: 5}"))
    assert {"--clients=5", "--rate-limiting=200"} <= set(load_run.command.split())


def test_a_heap_counts_towards_a_tenants_memory(schedule):
    small, large = (
        schedule("cassandra", "max", more=f"params: {{heap: {n}MiB}}").tenants[0] for n in (100, 300)
    )
    assert large.memory("overhead") - small.memory("overhead") == 200 << 20


def test_a_pattern_stays_one_word(schedule):
    (load_run,) = load_runs(schedule("hadoop-grep", "max", more="params: {pattern: 'a b; $(c)'}"))
    assert load_run.command.endswith(" 'a b; $(c)'")


@pytest.mark.parametrize(
    ("workload", "load", "more", "complaint"),
    [
        (
            "redis-memtier",
            "101/s",
            "",
            "s.yml:3: redis-memtier takes rates that are multiples of 4, not '101/s'",
        ),
        ("hadoop-grep", "5/s", "", "s.yml:3: hadoop-grep cannot be paced"),
        ("hadoop-grep", "{rate: max, working_set: 5%}", "", "s.yml:3: hadoop-grep takes no working set"),
        ("mysql", "max", "params: {test: readonly}", "s.yml:2: .*'readonly': did you mean 'read_only'"),
        ("fio-randread", "max", "params: {block: 0}", "s.yml:2: fio-randread needs 0 < block <= data"),
        ("redis-memtier", "8/s", "params: {connections: 0}", "s.yml:2: redis-memtier needs connections > 0"),
        ("mongodb", "max", "slo: {latency: 5ms, statistic: p99}", "s.yml:2: mongodb has no 'p99'.*: mean"),
        ("mysql", "max", "slo: {latency: 5ms, statistic: p95}", "s.yml:2: mysql has no 'p95'.*: p99"),
        ("mysql", "max", "input: .", "s.yml:2: mysql makes its own data"),
        ("hadoop-grep", "max", "input: absent", "s.yml:2: there is no file or folder 'absent'"),
    ],
)
def test_what_a_tool_would_round_or_ignore_is_refused(schedule, workload, load, more, complaint):
    with pytest.raises(BadInput, match=complaint):
        schedule(workload, load, more=more)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("tools: [go-ycbs]", "did you mean 'go-ycsb'"),
        ("image: absent.tar", "there is no folder or archive 'absent.tar'"),
        ("image: .\ntools: [toucher]", "an image takes `packages`, but no `tools`"),
        ("overhead: heap + 1MiB", "'heap' is not a size"),
        ("choices: {mode: [a]}", "unknown parameter 'mode'"),
        ("server: {command: a, ready: b, expect: {c: d}}", "needs a `settings` command"),
    ],
)
def test_a_faulty_definition_names_its_line(write, line, complaint):
    file = write("own/workload.yml", f"about: mine\n{line}\n{LOAD}\n")
    with pytest.raises(BadInput, match=f"workload.yml:2: .*{complaint}"):
        load_workload(str(file))
