import pytest

from memshift.errors import BadInput
from memshift.node.backoff import Backoff
from memshift.spec.resolving import load_schedule


def delays_of(write, written):
    text = f"""
        pool: {{memory: 64MiB}}
        tenants: {{a: {{workload: toucher, data: 8MiB, restart_after: {written}}}}}
        phases: [{{for: 5s, load: {{a: 1/s}}}}]
    """
    return load_schedule(str(write("s.yml", text))).tenants[0].restart_after


def test_the_kubelet_s_delays_double_to_five_minutes_and_start_over_after_ten(write):
    backoff, now, waits = Backoff(delays_of(write, "kubelet")), 0, []
    for life in [1] * 8 + [599, 601, 1]:
        backoff.died(now + life)
        waits.append(backoff.due - now - life)
        backoff.started(now := backoff.due)
    assert waits == [0, 10, 20, 40, 80, 160, 300, 300, 300, 0, 10]


def test_delays_can_be_one_s_own(write):
    assert [delays_of(write, each) for each in ("systemd", "5s", "[0, 1min]")] == [[0.1], [5], [0, 60]]


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("kublet", "kubelet"),
        ("0", "at least 100ms"),
        ("[]", "at least 100ms"),
        ("5", "unit"),
        ("[1s, {}]", "duration"),
    ],
)
def test_a_mistake_is_named(write, written, words):
    with pytest.raises(BadInput, match=words):
        delays_of(write, written)
