import csv
import io

from mlbench.report.markdown import escape, render_markdown
from mlbench.report.spreadsheet import render_csv
from tests.results.made_up import case, result


def test_csv_has_a_line_a_case_with_unrounded_figures():
    cases = case(fit=[0.123456789]), case(library="sklearn", fit=[2 * 0.123456789])
    ours, theirs = csv.DictReader(io.StringIO(render_csv(result(*cases))))
    assert (ours["fit_seconds"], ours["fit_speedup"]) == ("0.123456789", "2.0")
    assert (ours["against"], theirs["against"]) == ("sklearn", "")


def test_csv_holds_no_formula():
    text = render_csv(result(case("=1+1", experiment='@a,"b"', sample={"objective": -3})))
    [line] = csv.DictReader(io.StringIO(text))
    assert (line["label"], line["experiment"], line["objective"]) == ("'=1+1", '\'@a,"b"', "-3.0")


def test_markdown_keeps_names_as_text_and_rows_whole():
    text = render_markdown(result(case("a|b <script> *c* [d](e) knn.vp_tree")), with_details=True)
    assert r"a\|b &lt;script&gt; \*c\* \[d\](e) knn.vp_tree" in text
    for table in (block for block in text.split("\n\n") if block.startswith("|")):
        assert len({line.replace(r"\|", "").count("|") for line in table.splitlines()}) == 1


def test_markdown_mentions_nobody_and_links_nothing():
    assert escape("@team #1 :+1:") == "@&#8203;team #&#8203;1 :&#8203;+1:"
    assert escape("www.example.org https://example.org") == r"www\.example.org https\://example.org"
    assert escape("shop.model:Model") == "shop.model:Model"
