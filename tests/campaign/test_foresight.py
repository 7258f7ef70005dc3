"""What is foreseen before a boot agrees with real kernels and real builds."""

from dataclasses import replace

import pytest

from memshift.campaign.identity import foreseen_inputs, identify
from memshift.campaign.plan import make_plan
from memshift.images.kernels import build_kernel
from memshift.images.kernels.contents import DRIVERS, Contents
from memshift.records import input_values
from memshift.spec.kernel import Source, load_kernel
from memshift.targets.guest import Options
from memshift.targets.guest.target import Guest

pytestmark = pytest.mark.guest


@pytest.mark.parametrize(
    ("name", "has", "lacks"),
    [
        (
            "debian-6.12",
            ["reclaim", "pressure"],
            ["victim_policy", "soft_limit_in_bytes", "hihg"],
        ),
        pytest.param("debian-5.10", ["soft_limit_in_bytes", "swap.max"], ["reclaim"], marks=pytest.mark.slow),
        pytest.param("memshift-6.12", ["victim_policy", "reclaim"], ["doubledecker"], marks=pytest.mark.slow),
    ],
)
def test_an_image_shows_its_cgroup_files_and_built_in_drivers(name, has, lacks):
    kernel = load_kernel(name)
    built = Contents.built(kernel, build_kernel(kernel).folder)
    assert [knob for knob in has + lacks if built.lacks_knob(f"memory.{knob}")] == lacks
    bare = Contents.of(replace(kernel, source=Source(image=str(built.image))), in_guests=True)
    for driver, (option, _) in DRIVERS.items():
        assert (bare.lacks_driver(driver) is None) == (built.options[option] == "y")


def test_once_all_is_built_every_input_of_a_trial_is_foreseen():
    plan, guest = make_plan(["wake-up"], ["tmo"], ["debian-6.12"], 1, 1), Guest(Options())
    inputs = input_values(trial.entry for trial in identify(plan, guest, "guest"))
    assert foreseen_inputs(plan, guest, "guest") == inputs
