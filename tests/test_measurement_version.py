"""A change to the code that measures must raise `versions.MEASUREMENT`, or be declared harmless.

A trial's bytes differ between machines, so no stored trial could show such a change. The code is pinned
instead, without its comments and docstrings.
"""

import ast
import json
from pathlib import Path

import pytest

from memshift import versions
from memshift.images.image import IMAGE_ROLES
from memshift.spec.catalogue import ROOT
from memshift.spec.code_digest import code_digest, code_lines
from memshift.spec.digest import digest

PINNED = Path(__file__).with_name("measurement.json")
# Parsers are left out, since stored trials are derived again. Workloads and kernels are in a trial's id.
MEASURING = (
    "src/memshift/node/**/*",
    "src/memshift/spec/trial.py",
    "src/memshift/images/datasets.py",
    "src/memshift/targets/local_stage.py",
    "src/memshift/targets/*/stage.py",
    "src/memshift/targets/guest/qemu.py",
    "src/memshift/targets/lab/cores.py",
    "src/memshift/targets/uml/engine.py",
    "kernels/uml/*.[ch]",
    "playbooks/image.yml",
    *(f"playbooks/roles/{role}/**/*" for role in IMAGE_ROLES),
)
ADVICE = """These files have changed: {}.
If a trial may do or record something else, raise MEASUREMENT in versions.py, and run this test with
--renew-golden. If it cannot, run this test with --same-measurement."""


def fingerprint(file):
    if file.suffix != ".py":
        return code_digest(file)[:16]
    lines = file.read_text().split("\n")
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            docstring = node.lineno - 1, node.end_lineno
            lines[slice(*docstring)] = [""] * len(range(*docstring))
    return digest(code_lines("\n".join(lines), ".py"))[:16]


def measuring_code():
    files = sorted(file for pattern in MEASURING for file in ROOT.glob(pattern) if file.is_file())
    names = (file.relative_to(ROOT) for file in files)
    return {
        str(name): fingerprint(ROOT / name)
        for name in names
        if not {"parsers", "__pycache__"} & {*name.parts}
    }


def test_the_code_that_measures_changes_only_with_its_version(request):
    pinned, now = json.loads(PINNED.read_text()), {"version": versions.MEASUREMENT, "files": measuring_code()}
    raised = now["version"] > pinned["version"]
    if request.config.getoption("--renew-golden" if raised else "--same-measurement"):
        PINNED.write_text(json.dumps(pinned := now, indent=1) + "\n")
    changed = sorted({name for name, _ in now["files"].items() ^ pinned["files"].items()})
    assert now == pinned, ADVICE.format(", ".join(changed) or "only versions.py")


@pytest.mark.parametrize("pattern", MEASURING)
def test_every_pattern_finds_a_file(pattern):
    assert any(ROOT.glob(pattern))


def test_it_sees_a_changed_constant_and_no_docstring_or_comment(write):
    before = fingerprint(write("a.py", "def period():\n    return 1\n"))
    described = '"""One."""\n\n\ndef period():\n    """Two\n    lines."""\n    return 1  # Three.\n'
    assert fingerprint(write("a.py", described)) == before
    assert fingerprint(write("a.py", "def period():\n    return 2\n")) != before
