import pytest

from memshift.campaign.artifacts.sources import keep_sources, source_file
from memshift.errors import BadInput
from memshift.sensitivity.design import make_design
from memshift.sensitivity.dimensions import Setup
from memshift.spec.catalogue import Kind
from memshift.spec.kernel import load_kernel

SCHEDULE = """
pool: {memory: 192MiB}
tenants:
  a: {workload: toucher, data: 64MiB}
  b: {workload: toucher, data: 64MiB}
phases: [{for: 4s, load: {a: 100/s, b: 100/s}}]
"""


@pytest.fixture
def design(write):
    def make(*vary, settings="", kernel="debian-6.12", text=SCHEDULE, policies=("stock",), file="mine.yml"):
        baseline = Setup(f"{write(file, text)}{settings}", load_kernel(kernel), "guest")
        return make_design(baseline, list(vary), list(policies), 2, 1)

    return make


def stored_as(design, label="schedule"):
    return {variant.name: variant.labels[label] for variant in design.variants}


def test_each_variant_changes_one_thing_and_has_its_own_controls(design):
    made = design("size", "phases", "order", "lru=classic")
    assert {variant.name: tuple(variant.labels.values()) for variant in made.variants} == {
        "baseline": ("mine", "debian-6.12"),
        "size=4": ("mine:scale=4", "debian-6.12"),
        "phases=3": ("mine:stretch=3", "debian-6.12"),
        "order=reversed": ("mine:order=reversed", "debian-6.12"),
        "lru=classic": ("mine", "debian-6.12:lru=classic"),
    }
    assert len(made.plans()["guest"].trials) == 5 * 3 * 2
    assert not made.left_out


def test_factors_multiply_the_baselines_own(design):
    assert stored_as(design("size=0.5|4", "order", settings=":schedule.scale=2:order=reversed")) == {
        "baseline": "mine:order=reversed:scale=2",
        "size=0.5": "mine:order=reversed",
        "size=4": "mine:order=reversed:scale=8",
        "order=written": "mine:scale=2",
    }


def test_a_parameter_named_scale_is_left_alone(design):
    made = design("size", settings=":scale=3", text="parameters: {scale: 1}" + SCHEDULE)
    assert stored_as(made)["size=4"] == "mine:scale=3:schedule.scale=4"


def test_the_baselines_own_device_does_not_run_twice(design):
    assert list(stored_as(design("device"))) == ["baseline", "device=nvme", "device=hdd"]
    assert stored_as(design("device", settings=":device=hdd"))["device=ssd"] == "mine"


def test_a_path_may_have_a_colon(design):
    assert stored_as(design("size", file="10:30/mine.yml"))["size=4"] == "mine:scale=4"


def test_a_kernel_that_names_its_lru_gets_only_the_other(design, tmp_path):
    made = design("lru", kernel="debian-6.12-classic")
    assert list(stored_as(made)) == ["baseline", "lru=mglru"]
    keep_sources(tmp_path, [], made.plans()["guest"].kernels)
    kept = source_file(tmp_path, Kind.KERNELS, made.variants[1].labels["kernel"])
    assert load_kernel(str(kept)).settings.lru == "mglru"


def test_what_cannot_apply_is_named(design):
    alone = SCHEDULE.replace("  b: {workload: toucher, data: 64MiB}\n", "").replace(", b: 100/s", "")
    made = design("size=1|2", "order", "phases", text=alone.replace("4s", "300h"))
    assert list(stored_as(made)) == ["baseline", "size=2"]
    assert made.left_out["size=1"] == made.left_out["order=reversed"] == "it is the same as the baseline"
    assert "beyond the limit of 30 days" in made.left_out["phases=3"]


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        (["sise"], "did you mean 'size'"),
        (["size=2", "4"], r"A \| goes between levels"),
        (["size=2", "size=4"], "names size twice"),
        (["size="], "one of the levels is empty"),
        (["size=big"], "--vary size=big: scale is a number above 0"),
        (["size=0.1"], "--vary size=0.1: .* a phase lasts at least 1 s"),
        (["order=reversed:scale=2"], "is not one value"),
        (["lru=mglur"], "did you mean 'mglru'"),
        (["size=1"], "none of the variants can apply\nsize=1: it is the same as the baseline"),
    ],
)
def test_a_bad_choice_is_refused(design, vary, message):
    with pytest.raises(BadInput, match=message):
        design(*vary)


def test_the_baseline_is_one_schedule_with_a_contestant(design):
    with pytest.raises(BadInput, match="is a sweep"):
        design("size", settings=":stretch=1|2")
    with pytest.raises(BadInput, match="give --policy a contestant"):
        design("size", policies=["ample"])


def test_a_schedule_that_uml_refuses_leaves_that_target_out(design):
    slow_cpu = SCHEDULE.replace("pool: {", "pool: {instruction: 4ns, ")
    assert "User-Mode Linux counts none" in design("target", "size", text=slow_cpu).left_out["target=uml"]
    with pytest.raises(BadInput, match="can be the baseline's --target"):
        design("target=lab")
