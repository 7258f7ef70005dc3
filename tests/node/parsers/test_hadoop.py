import pytest

CLUSTER = """2026-01-31 23:59:50,250 INFO mapreduce.Job: Running job: job_1_0001
2026-02-01 00:00:10,750 INFO mapreduce.Job: Job job_1_0001 completed successfully
2026-02-01 00:00:10,900 INFO mapreduce.Job: Counters: 2
\tMap-Reduce Framework
\t\tMap input records=1,200
\tMine
\t\tMap input records=7
"""


def test_each_job_has_its_own_counters_and_not_its_tasks(recorded, reports):
    first, second = reports("hadoop", recorded("hadoop/grep-local.txt"))
    assert (first.complete, first.throughput, len(first.counters)) == (True, None, 30)
    assert (first.counters["FILE: Number of bytes read"], first.counters["Spilled Records"]) == (1972130, 66)
    assert second.counters["Map input records"] == 33


def test_elapsed_time_and_a_name_in_two_groups(reports):
    (report,) = reports("hadoop", CLUSTER)
    assert report.counters == {"Map input records": 1200, "Mine: Map input records": 7, "elapsed_s": 20.5}


def test_hadoop_1(reports):
    rows = [
        "Running job: job_1",
        "Job complete: job_1",
        "Counters: 1",
        "  Job Counters ",
        "    Launched map tasks=3",
    ]
    text = "".join(f"12/02/12 06:28:{n}0 INFO mapred.JobClient: {row}\n" for n, row in enumerate(rows))
    assert reports("hadoop", text)[0].counters == {"Launched map tasks": 3, "elapsed_s": 10}


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CLUSTER.replace("completed successfully", "failed with state KILLED due to: NA"), "KILLED"),
        (CLUSTER.partition("\tMine")[0], "cut off"),
        (CLUSTER.splitlines(keepends=True)[0], "ends before the job"),
    ],
)
def test_a_job_that_did_not_finish_says_why(reports, text, note):
    (report,) = reports("hadoop", text)
    assert not report.complete
    assert note in report.notes[0]
