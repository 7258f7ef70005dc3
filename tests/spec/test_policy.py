import pytest

from memshift.errors import BadInput
from memshift.node.spec import Mechanism
from memshift.spec import catalogue
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule


@pytest.mark.parametrize("name", catalogue.entries(catalogue.Kind.POLICIES))
def test_the_catalogue_is_valid(name):
    policy = load_policy(name)
    assert policy.name == name and policy.about


def test_parameters_follow_the_name():
    policy = load_policy("k8s-memoryqos:limit=2:reservation=tiered")
    assert policy.name == "k8s-memoryqos:limit=2:reservation=tiered"
    assert policy.mechanisms == [
        Mechanism("memoryqos", {"version": "1.37", "limit": 2.0, "reservation": "tiered"})
    ]


def test_a_plus_joins_policies():
    assert [part.knobs() for part in load_policy("low+high").parts] == [{"memory.low"}, {"memory.high"}]


def test_a_file_is_a_policy(write):
    file = write("mine.yml", "about: Mine.\nmechanism: unfair\nparams: {victim: b}\n")
    assert load_policy(str(file)).mechanisms == [Mechanism("unfair", {"victim": "b"})]
    assert load_policy(f"{file}:victim=c").name == "mine:victim=c"


def test_a_file_cannot_pose_as_a_control(write):
    with pytest.raises(BadInput, match="already has a policy named 'partition'"):
        load_policy(str(write("partition.yml", "about: Not it.\nmechanism: stock\n")))


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("stok", "did you mean 'stock'"),
        ("unfair:victm=b", "did you mean 'victim'"),
        ("stock:period=1s", "unknown parameter 'period'"),
        ("unfair:victim", "NAME=VALUE"),
        ("unfair:victim=a:victim=b", "given twice"),
        ("k8s-memoryqos:version=1.21", "from 1.22 to 1.37"),
        ("k8s-memoryqos:version=1.38", "from 1.22 to 1.37"),
        ("k8s-memoryqos:version=1.3", "from 1.22 to 1.37"),
        ("k8s-memoryqos:limit=0.5", "at least 1"),
        ("k8s-memoryqos:reservation=tierd", "did you mean 'tiered'"),
        ("low+oracle", "both set memory.low"),
        ("flat+low", "share one cgroup"),
        ("soft+low", "cgroup v1"),
        ("low+", "unknown policy"),
        ("./missing.yml", "no policy file"),
    ],
)
def test_a_wrong_policy_is_refused(reference, words):
    with pytest.raises(BadInput, match=words):
        load_policy(reference)


def test_a_victim_must_be_a_tenant():
    with pytest.raises(BadInput, match="unknown tenant 'z'"):
        load_policy("unfair:victim=z").check_fits(load_schedule("wake-up"))
