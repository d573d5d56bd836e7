import re
import subprocess
import sys
from pathlib import Path

import pytest

from mlbench.experiment.config.published import Published
from mlbench.report import numbers
from mlbench.report.content.assembly import assemble
from mlbench.report.formats.terminal import render_terminal
from mlbench.results.record import NOT_STARTED
from mlbench.tasks.classify.suite import MAJORITY
from tests.report.rendering import as_text
from tests.results.made_up import case, result

LIBRARIES = ["mlbench", "sklearn", "onedal", "faiss", "weka"]
PUBLISHED = Published(
    credit="Someone", hardware="an iMac", columns={"JSAT": [{"algorithm": "knn.brute", "fit": 77}]}
)


def table(*cases, page=80, details=False, **config):
    return as_text(result(*cases, **config), page, details)


def timed(label, library, seconds, **fields):
    return case(label, library, [seconds, 1.1 * seconds, 0.9 * seconds], **fields)


@pytest.mark.parametrize("page", [80, 120, 250])
@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_any_number_of_libraries_fits_the_page(count, page):
    cases = [
        timed(label, library, 0.0123 * 20**at, notes=["a remark"], sample={"work": {"x" * 20: 9}})
        for label in ("knn.brute", "knn.cover_tree")
        for at, library in enumerate(LIBRARIES[:count])
    ]
    text = table(*cases, page=page, details=True, published=PUBLISHED)
    assert max(map(len, text.splitlines())) <= page
    assert not re.search(r" $", text, re.MULTILINE)
    plain = table(*cases, page=page, published=PUBLISHED)
    for one in cases:
        assert re.search(rf"k-NN, .* {numbers.duration(one.fit_seconds[0])} .*\.0309", plain)


def test_two_libraries_share_a_line_at_80_columns_and_intervals_are_details():
    cases = [
        timed("knn.brute", "mlbench", 2),
        timed("knn.brute", "sklearn", 8),
        timed("knn.vp_tree", "mlbench", 1),
    ]
    text = table(*cases)
    assert re.search(r"brute force +2.00s +200ms .0309 +8.00s +800ms .0309 +4.0× +4.0×\n", text)
    assert re.search(r"8.0× +8.0×¹\n¹ speed-up over the peer's fastest variant", text)
    assert "3.2–5.0" not in text
    assert "4.0× (3.2–5.0)" in table(*cases, details=True)


def test_the_best_score_is_bold_or_else_starred():
    content = assemble(result(case("a"), case("b", sample={"error": 0.01})))
    assert ".0100*" in render_terminal(content, 80).plain
    text = render_terminal(content, 80, has_bold=True)
    bold = [text.plain[span.start : span.end] for span in text.spans if str(span.style) == "bold"]
    assert (".0100" in bold, ".0309" in bold, "*" in text.plain) == (True, False, False)


def test_no_internal_word_shows():
    mine = case("Mine", "import", algorithm="shop.models:Mine", experiment="Experiment 1")
    text = table(mine, case(experiment="Experiment 1"), details=True)
    assert not re.search("import|Experiment 1|float64", text)


@pytest.mark.parametrize("page", [10, 40, 80, 120])
def test_no_page_is_too_narrow_for_a_name_or_a_figure(page):
    label = "shop.models:" + "Long" * 10
    text = table(timed(label, "mlbench", 2), timed(label, "sklearn", 8), page=page)
    for shown in (label, "2.00s", "200ms", "8.00s", "800ms", ".0309", "4.0×"):
        assert shown in text.partition("Most accurate")[0]


def test_a_terminal_report_does_not_load_matplotlib():
    script = (
        "import sys; from mlbench.cli.app import app;"
        "app(['report', sys.argv[1], '--details'], standalone_mode=False);"
        "assert 'matplotlib' not in sys.modules"
    )
    stored = Path(__file__).parents[2] / "stored/format-1-result.json"
    subprocess.run([sys.executable, "-c", script, stored], check=True, capture_output=True)


def test_trouble_is_shown_in_its_cell():
    text = table(
        case("slow", fit=[2], predict=[1]),
        case("slow", "sklearn", status="timeout"),
        case("broken", status="failed", reason="ValueError: no"),
        case("capped", sample={"converged": False}),
        case("capped", "weka", status="skipped", reason="not installed. To get it: apt-get it"),
        case("waiting", status="partial", fit=[]),
    )
    assert re.search(r"slow .* > 600 s +> 200× in all", text)
    assert re.search(r"broken +failed¹", text)
    assert "¹ ValueError: no   ² stopped at its iteration cap" in text
    assert "Weka was skipped: not installed. To get it: apt-get it" in text
    assert "waiting" not in text
    assert "1 case did not finish" in text


def test_a_run_in_which_nothing_finished_has_no_table():
    text = table(case(status="partial", fit=[]), details=True)
    assert ("algorithm" in text, "1 case did not finish" in text) == (False, True)


def test_published_figures_are_marked_and_never_compared():
    text = table(case(), published=PUBLISHED)
    assert "JSAT†" in text
    assert "77.0s" in text
    assert "† from other hardware (an iMac)" in text
    assert "×" not in text


def test_agreement_is_a_detail_and_disagreement_is_not():
    a, b, c = (case(n, promise="clusters", sample={"answer": x}) for n, x in zip("abc", "xxy"))
    assert "agree" not in table(a, b)
    assert "agree on identical clusters: a; b" in table(a, b, details=True)
    assert "DISAGREEMENT" in table(a, c)


def test_names_stay_text():
    text = table(case("[red]a\x1b[2J", experiment="[/bold]\n"), details=True)
    assert r"[red]a\x1b[2J" in text
    assert r"[/bold]\n" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [
        (0.00004, ".04ms"),
        (0.01234, "12ms"),
        (0.9996, "1.00s"),
        (99.96, "100s"),
        (7713.5, "7714s"),
    ],
)
def test_a_time_takes_five_characters_at_most(seconds, shown):
    assert numbers.duration(seconds) == shown


def test_a_search_shows_its_best_setting_and_its_cost():
    won = {"setting": {"C": 8}, "search_seconds": 4.5}
    winner = case("svm", fit=[5], grid={"C": [1, 8]}, sample=won)
    setting = case("svm [C=1]", setting={"C": 1}, setting_of="svm", sample={"error": 0.25})
    assert "best of 2 settings: C=8" in table(winner, setting)
    assert "its search took 4.50s" in table(winner, setting, details=True)
    assert "C=1" not in table(winner, setting)
    assert re.search(r"\.2500 +C=1", table(winner, setting, details=True))


def test_a_grids_values_do_not_read_as_a_sum():
    text = table(case("make C=1+10", grid={"C": [1, 10]}, sample={"setting": {"C": 1}}))
    assert "make tuned C¹" in text


def test_an_interval_that_includes_1_is_no_clear_difference():
    text = table(case(fit=[1, 9]), case(library="sklearn", fit=[4, 30]), page=200)
    assert "×" not in text
    assert "tie: no clear difference" in text


def test_a_busy_machine_gives_no_speedup_and_no_fastest():
    text = table(
        timed("a", "mlbench", 1), timed("a", "sklearn", 500, sample={"busy": True}), page=200
    )
    assert "×" not in text
    assert re.search(r"\.0309¹ +busy", text)
    assert "not known, as the machine was busy" in text


def test_a_row_that_never_started_says_so_and_so_does_a_missing_yardstick():
    guess = case(
        "guess", "import", algorithm=MAJORITY.algorithm, status="budget", reason=NOT_STARTED
    )
    text = table(case("a"), case("b"), guess, page=200)
    assert re.search("guess¹ +not started", text)
    assert "Guessing the largest class did not run" in text
