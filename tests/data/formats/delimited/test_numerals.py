import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlbench
from tests.data.helping import reading_with, refusal, spelled


def column(write, cells, separator=",", **options):
    rows = "".join(f'"{cell}"{separator}{"ab"[at % 2]}\n' for at, cell in enumerate(cells))
    return mlbench.load(write("a.csv", f"v{separator}y\n{rows}"), **options)


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["1,234", "987", "12,345,678"], [1234, 987, 12345678]),
        (",", ["$1,234.50", "-$3", "$-4", "($5.00)", "$ -", "6"], [1234.5, -3, -4, -5, 0, 6]),
        (",", ["−3.5", "–2", "1e−3", "(12)"], [-3.5, -2, 0.001, -12]),
        (",", ["7%", "0", "-0.1 %", "1,200%"], [0.07, 0, -0.001, 12]),
        (",", ["₹1,23,456", "₹7"], [123456, 7]),
        (",", ["1'234.5", "CHF 12"], [1234.5, 12]),
        (";", ["1.234,5 €", "2.000 €", "7 €"], [1234.5, 2000, 7]),
        (";", ["1\u00a0234,5", "1\u202f000", "1.234"], [1234.5, 1000, 1234]),
        (";", ["12,5%", "3%"], [0.125, 0.03]),
        (";", ["1.234", "950", "12.500"], [1234, 950, 12500]),
        (";", ["1.234", "950", "12.501"], [1.234, 950, 12.501]),
        (";", ["R$ 1.000,50", "R$ 2,00"], [1000.5, 2]),
        ("\t", ["1,234", "0.5"], [1234, 0.5]),
        (",", ["1", "#DIV/0!", "#VALUE!", "#N/A"], [1, None, None, None]),
    ],
    ids=range(14),
)
def test_numbers_as_spreadsheets_show_them(write, separator, cells, values):
    assert [row[0] for row in spelled(column(write, cells, separator))] == values


@given(st.lists(st.integers(-(10**14), 10**14), min_size=1, max_size=8))
def test_money_is_bit_for_bit_the_plain_number(tmp_path_factory, cents):
    path, amounts = tmp_path_factory.mktemp("money") / "a.csv", [one / 100 for one in cents]
    path.write_text("v,y\n" + "".join(f'"${amount:,.2f}",a\n' for amount in amounts))
    assert mlbench.load(path).X[:, 0].tolist() == amounts


def test_a_first_row_of_formatted_numbers_is_data(write):
    assert mlbench.load(write("a.csv", "−3,$5,a\n2,$6,b\n")).X.tolist() == [[-3, 5], [2, 6]]


@pytest.mark.parametrize("cells", [["$", "$$"], ["1,2", "3,4,5", "1.5,2"], ["2", "4", "none"]])
def test_labels_that_only_resemble_numbers_stay_labels(write, cells):
    assert column(write, cells * 5).attributes[0].kind == "nominal"


@pytest.mark.parametrize("count", [2, 30, 3000])
def test_one_recurring_word_among_many_numbers_is_missing(write, count):
    with reading_with(256, 1):
        data = column(write, [*range(1500), *["not asked"] * count])
    assert np.isnan(data.X[:, 0]).tolist() == [False] * 1500 + [True] * count
    assert "'not asked' is read as a missing number" in data.notes[0]


def test_a_placeholder_can_be_kept_as_text(write):
    assert "-" in column(write, [*range(30), "-", "-"], keep="v").attributes[0].values


@pytest.mark.parametrize("words", [["n.k."], ["n.k.", "refused"] * 15, ["<0.5"] * 10])
def test_other_words_among_many_numbers_are_refused_until_named(write, words):
    path = write("a.csv", "v,y\n" + "".join(f"{cell},a\n" for cell in [*range(40), *words]))
    assert refusal(path).startswith(f"42: in the numeric column 'v', '{words[0]}' is not")
    assert np.isnan(mlbench.load(path, missing=words).X).sum() == len(words)


def test_missing_replaces_the_usual_spellings(write):
    path = write("a.csv", 'a,b,y\n-999.0,?,p\nNA,"gap",q\n1,,p\n2,r,p\n')
    found = spelled(mlbench.load(path, missing=["-999", "gap"]))
    assert found == [[None, "?", "p"], [None, None, "q"], [1, None, "p"], [2, "r", "p"]]
    assert "is for CSV" in refusal(write("a.svm", "1 1:2\n"), missing="2")


def test_na_in_quotes_is_text_but_not_among_numbers(write):
    path = write("a.csv", 'a,y\n"NA","NA"\n1, NA \n2,"EU"\n')
    assert spelled(mlbench.load(path)) == [[None, "NA"], [1, None], [2, "EU"]]


def test_a_bare_na_among_classes_like_it_is_ambiguous(write):
    path = write("a.csv", "a,y\n1,EMEA\n2,NA\n3,APAC\n")
    assert refusal(path).startswith("3: in 'y', NA could be a class")
    assert mlbench.load(path, missing="").labels.tolist() == ["EMEA", "NA", "APAC"]
    assert mlbench.load(path, missing="NA").labels.tolist() == ["EMEA", None, "APAC"]


def test_a_bare_na_among_other_classes_is_missing_and_said(write):
    data = mlbench.load(write("a.csv", "a,y\n1,yes\n2,NA\n3,no\n"))
    assert data.labels.tolist() == ["yes", None, "no"]
    assert "--missing ''" in data.notes[0]


def test_a_word_among_numbered_classes_is_a_class(write):
    rows = "".join(f"1,{grade}\n" for grade in ["K", *range(1, 16)] * 3)
    assert len(mlbench.load(write("a.csv", "a,grade\n" + rows)).target.values) == 16


def test_a_late_decimal_comma_is_no_label(write):
    rows = "".join(f"{cell};a\n" for cell in [*range(50)] * 6 + ["2,5"] * 60)
    assert refusal(write("a.csv", "v;y\n" + rows)).startswith("302: ")
