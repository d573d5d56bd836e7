import csv
import io

from mlbench.metrics.registry import METRICS
from mlbench.report.content.cases import fold_table
from mlbench.report.formats import latex, markdown
from mlbench.report.formats.csv import render_csv
from tests.report.rendering import as_csv, as_latex, as_markdown
from tests.results.made_up import case, result


def test_csv_has_a_line_a_case_with_unrounded_figures():
    cases = case(fit=[0.123456789]), case(library="sklearn", fit=[2 * 0.123456789])
    ours, theirs = csv.DictReader(io.StringIO(as_csv(result(*cases))))
    assert (ours["fit_seconds"], ours["fit_speedup"]) == ("0.123456789", "2.0")
    assert (ours["against"], theirs["against"]) == ("sklearn", "")


def test_csv_has_a_column_for_every_metric():
    assert set(METRICS) <= set(next(csv.reader(io.StringIO(as_csv(result(case()))))))


def test_csv_holds_no_formula():
    text = as_csv(result(case("=1+1", experiment='@a,"b"', sample={"objective": -3})))
    [line] = csv.DictReader(io.StringIO(text))
    assert (line["label"], line["experiment"], line["objective"]) == ("'=1+1", '\'@a,"b"', "-3.0")


def test_markdown_keeps_names_as_text_and_rows_whole():
    text = as_markdown(result(case("a|b <script> *c* [d](e) knn.vp_tree")), details=True)
    assert r"a\|b &lt;script&gt; \*c\* \[d\](e) knn.vp_tree" in text
    for table in (block for block in text.split("\n\n") if block.startswith("|")):
        assert len({line.replace(r"\|", "").count("|") for line in table.splitlines()}) == 1


def test_markdown_mentions_nobody_and_links_nothing():
    assert markdown.escape("@team #1 :+1:") == "@&#8203;team #&#8203;1 :&#8203;+1:"
    assert (
        markdown.escape("www.example.org https://example.org")
        == r"www\.example.org https\://example.org"
    )
    assert markdown.escape("shop.model:Model") == "shop.model:Model"


def test_latex_keeps_names_as_text_and_rows_whole():
    assert latex.escape(r"[a|b] 50%_x \&") == r"{[}a\textbar{}b{]} 50\%\_x \textbackslash{}\&"
    text = as_latex(result(case("a&b"), case("a&b", "sklearn")))
    [row] = [line for line in text.splitlines() if line.startswith(r"a\&b &")]
    assert row.count(" & ") == 8
    assert r"\begin{tabular}{@{}lrrrrrrrr@{}}" in text
    assert r"\caption{" in text
    assert "Most accurate" not in text


def test_csv_can_give_each_folds_score():
    folded = case(fit=[1, 2], folds=2)
    for fold, sample in enumerate(folded.samples):
        sample.repeat, sample.fold, sample.error = 0, fold, (fold + 1) / 4
    lines = csv.DictReader(io.StringIO(render_csv(fold_table(result(folded)))))
    assert [(one["fold"], one["error"], one["fit_seconds"]) for one in lines] == [
        ("0", "0.25", "1.0"),
        ("1", "0.5", "2.0"),
    ]
