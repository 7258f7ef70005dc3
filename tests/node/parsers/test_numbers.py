import pytest

from memshift.node.parsers.numbers import decimal, whole


@pytest.mark.parametrize(
    "text", ["1234.5", "1234,5", "1,234.5", "1.234,5", "1'234.5", "1\u202f234,5", "1.2345E3"]
)
def test_a_fraction_in_any_locale(text):
    assert decimal(text) == 1234.5


@pytest.mark.parametrize("text", ["29795", "29,795", "29.795", "29\u00a0795", "29795.0"])
def test_a_whole_number_in_any_locale(text):
    assert whole(text) == 29795


def test_the_kind_of_field_settles_a_lone_comma():
    assert (decimal("1,234"), whole("1,234")) == (1.234, 1234)


@pytest.mark.parametrize("text", [None, "", "NaN", "-nan", "∞", "---", "1e999", "1.2.3", "1_000", "-1"])
def test_what_is_no_number_is_unknown(text):
    assert (decimal(text), whole(text)) == (None, None)
