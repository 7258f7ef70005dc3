import pytest

from memshift.papers.design import scale_in_words


@pytest.mark.parametrize(
    ("memory", "time", "replaced", "words"),
    [
        (1, 1, [], "At full size, for the full time."),
        (0.25, 1, ["mysql"], "Scaled to 1/4 of the memory, for the full time, with a stand-in for mysql."),
        (1, 0.2, ["a", "b", "c"], "Scaled to 1/5 of the time, with stand-ins for a, b and c."),
    ],
)
def test_an_experiment_says_how_far_it_is_from_its_published_form(memory, time, replaced, words):
    assert scale_in_words({"scale": {"memory": memory, "time": time, "replaced": replaced}}) == words
