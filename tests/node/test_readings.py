import ast
import json
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

import memshift.node
from memshift.node.cgroups import Cgroup
from memshift.node.clock import Clock
from memshift.node.host import prove_kernel
from memshift.node.outcomes import Failed, Unsupported
from memshift.node.record import Record
from memshift.node.spec import Kernel, TrialSpec
from memshift.node.tool_run import Transcript
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.trial import trial_spec

KERNEL = Kernel("0.0", "#1", None, "", "classic", {})


def test_the_agent_needs_only_the_standard_library_of_python_3_10():
    for file in Path(memshift.node.__file__).parent.rglob("*.py"):
        for statement in ast.walk(ast.parse(file.read_text(), feature_version=(3, 10))):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                module = getattr(statement, "module", None) or statement.names[0].name
                ours = module.startswith(("memshift.node", "memshift.errors"))
                assert ours or module.partition(".")[0] in sys.stdlib_module_names, (file, module)


def test_a_spec_survives_json():
    spec = trial_spec(load_schedule("wake-up"), load_policy("low"), KERNEL, seed=7)
    assert TrialSpec.from_json(json.loads(json.dumps(asdict(spec)))) == spec


def test_another_kernel_than_the_one_asked_for_is_noticed():
    with pytest.raises(Failed, match="wrong kernel is running: its release"):
        prove_kernel(KERNEL)


def test_a_missing_or_deaf_knob_is_unsupported(tmp_path):
    (tmp_path / "memory.deaf").symlink_to("/dev/null")
    with pytest.raises(Unsupported, match=r"ignores memory\.deaf"):
        Cgroup(tmp_path).set("memory.deaf", 4096)
    with pytest.raises(Unsupported, match=r"has no memory\.absent"):
        Cgroup(tmp_path).set("memory.absent", 4096)


def test_only_the_data_disk_is_counted(tmp_path):
    # Some kernels print a device without figures on the line of the next.
    lines = (
        "8:0 rbytes=1 wbytes=1 rios=1 wios=1\n259:2 259:1 rbytes=8192 wbytes=4096 rios=2 wios=1 dbytes=0\n"
    )
    (tmp_path / "io.stat").write_text(lines)
    expected = {"read_bytes": 8192, "write_bytes": 4096, "read_ops": 2, "write_ops": 1}
    assert Cgroup(tmp_path).io_counters("259:1") == expected
    assert Cgroup(tmp_path).io_counters("259:2") == dict.fromkeys(expected, 0)


@pytest.mark.parametrize(("parser", "complete"), [("hadoop", False), ("lines", True)])
def test_only_hadoop_must_say_that_its_job_ran(tmp_path, parser, complete):
    transcript = Transcript(parser, "out.txt", Record(tmp_path, Clock()), lambda _: None)
    transcript.take(b"Usage: grep <inDir> <outDir> <regex>\n")
    assert transcript.complete == complete
