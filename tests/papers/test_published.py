"""A paper's published numbers, as people type them and spreadsheets save them."""

import pytest

from memshift.errors import BadInput
from memshift.papers.definition import Paper
from memshift.papers.evidence import Published

PLAIN = "# Its work, by policy\nPolicy,work\nstock,15.25\nlow,-3.5\n"


@pytest.fixture
def read(write, tmp_path):
    write("paper.yml", "cite: A\nexperiments: {e: {about: A, repeats: 1, vary: {Policy: [stock, low]}}}")

    def read(text, encoding="utf-8"):
        write("published/e.csv", "").write_text(text, encoding)
        return Published(Paper("mine", tmp_path)).table("e", "work").set_index("Policy")["value"].to_dict()

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN, "utf-8"),
        (PLAIN.replace(",", "\t"), "utf-16"),
        (PLAIN.replace(",", ";").replace(".", ","), "utf-8-sig"),
        (PLAIN.replace("stock", "Stock"), "utf-8"),
        (PLAIN.replace("15.25", "15.25 # read off a figure, roughly\n# then, more\nother"), "utf-8"),
    ],
)
def test_each_form_gives_the_same_numbers(read, text, encoding):
    assert read(text, encoding) == {"stock": 15.25, "low": -3.5}


@pytest.mark.parametrize(
    ("row", "said"), [("low,about 15", "line 5: work 'about 15'"), ("Total,11.75", "line 5 is a total")]
)
def test_a_row_that_is_no_figure_of_the_paper_s_is_named(read, row, said):
    with pytest.raises(BadInput, match=rf"e\.csv: {said}"):
        read(PLAIN + row)
