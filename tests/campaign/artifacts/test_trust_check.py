"""Which definitions survive their copy into a campaign, and which of them need consent to run."""

from dataclasses import replace

import pytest

from memshift.campaign.artifacts.sources import keep_sources, source_file
from memshift.campaign.artifacts.trust_check import in_kernel, in_policy, in_schedule
from memshift.campaign.identity import schedule_digest
from memshift.records import PolicyEntry
from memshift.spec.catalogue import ROOT, Kind, entries
from memshift.spec.digest import digest
from memshift.spec.kernel import load_kernel
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule


def kept(folder, schedules=(), kernels=()):
    keep_sources(folder, list(schedules), list(kernels))
    return [
        source_file(folder, Kind.SCHEDULES if schedules else Kind.KERNELS, each.name)
        for each in [*schedules, *kernels]
    ]


def test_every_schedule_of_the_catalogue_survives_its_copy_and_needs_no_consent(tmp_path):
    schedules = list(map(load_schedule, entries(Kind.SCHEDULES)))
    for schedule, file in zip(schedules, kept(tmp_path, schedules), strict=True):
        assert schedule_digest(load_schedule(str(file))) == schedule_digest(schedule), schedule.name
        assert list(in_schedule(file)) == [], schedule.name


def test_so_does_every_kernel(tmp_path):
    kernels = list(map(load_kernel, entries(Kind.KERNELS)))
    for kernel, file in zip(kernels, kept(tmp_path, kernels=kernels), strict=True):
        copy = load_kernel(str(file))
        assert replace(copy, name=kernel.name, config=kernel.config, patches=kernel.patches) == kernel
        assert digest(copy.config, copy.patches) == digest(kernel.config, kernel.patches)
        assert list(in_kernel(copy, file.parent)) == [], kernel.name


def test_and_no_policy_of_the_catalogue_needs_consent():
    for name in entries(Kind.POLICIES):
        assert list(in_policy(name, PolicyEntry(**load_policy(name).describe()))) == []


@pytest.mark.parametrize(
    ("mechanism", "params", "said"),
    [
        ("plugin", {}, "is a plugin"),
        ("command", {}, "is a command"),
        ("unfair", {"victim": "a;b"}, "victim='a;b'"),
    ],
)
def test_a_policy_that_is_code_needs_consent(mechanism, params, said):
    policy = PolicyEntry(
        about="", mechanisms=[{"name": "low", "params": {}}, {"name": mechanism, "params": params}]
    )
    assert [said in risk for risk in in_policy("stock", policy)] == [True]


@pytest.mark.parametrize(
    ("pattern", "old", "new", "said"),
    [
        ("workloads/*/job.fio", "[", "exec_prerun=id\n[", "differs from this catalogue's"),
        ("schedule.yml", "workload:", "params: {block: $(id)}, workload:", "could be a command"),
    ],
)
def test_so_does_a_changed_workload_of_the_catalogue(tmp_path, pattern, old, new, said):
    (file,) = kept(tmp_path, [load_schedule(str(ROOT / "benchmarks/short.yml"))])
    changed = next(each for each in sorted(file.parent.glob(pattern)) if old in each.read_text())
    changed.write_text(changed.read_text().replace(old, new))
    assert said in next(in_schedule(file))


def test_and_a_kernel_setting_that_names_a_program(write, tmp_path):
    own = write(
        "k.yml", "extends: debian-6.12\nsettings: {files: {/proc/sys/kernel/core_pattern: '|/bin/x'}}"
    )
    assert ["core_pattern" in risk for risk in in_kernel(load_kernel(str(own)), tmp_path)] == [True]
