import re

import pytest

from mlbench.report.content.assembly import assemble
from mlbench.report.formats.html import render_html
from mlbench.results.record import TracePoint
from tests.report.formats import browser
from tests.results.made_up import case, result

NAMES = ["<script>alert(1)</script>", "=1+1", "[red]", "a|b", '50%_x" onload="y']
LABELS = "[...document.querySelector('tbody').rows].map(row => row.cells[0].textContent).slice(1)"


def render_page(made):
    return render_html(assemble(made, in_full=True), made.config.name, made.started)


def awkward_result():
    trace = [TracePoint(max_iter=n, seconds=n / 100, objective=1 + 1 / n) for n in (1, 2, 4)]
    cases = [
        case(name, fit=[seconds, 1.1 * seconds], sample={"error": 0.1 / seconds}, trace=trace)
        for name, seconds in zip(NAMES, [2, 0.5, 10, 0.9, 100])
    ]
    sweep = [
        case(fit=[rows / 50], experiment=f"{NAMES[0]}, {rows}", series=NAMES[0], rows=rows)
        for rows in (10, 100)
    ]
    return result(case("late", status="timeout"), *cases, *sweep, name=NAMES[0])


def test_the_page_has_every_part_and_asks_for_no_other_file():
    page = render_page(awkward_result())
    parts = (
        "Most accurate",
        "<svg",
        "<table",
        "Scaling",
        "Objective against",
        "Reproduce",
    )
    places = [page.index(part, page.index("<body")) for part in parts]
    assert places == sorted(places)
    assert re.findall(r'(?:src|href)="(?!data:|#)', page) == []
    assert page.count("<script>") == 1


def test_the_page_is_the_same_each_time_and_its_charts_follow_its_colours():
    page = render_page(awkward_result())
    assert page == render_page(awkward_result())
    assert re.search(r"<text [^>]*fill: currentColor[^>]*>time to fit and predict</text>", page)


def test_a_trace_never_runs_backwards_in_time():
    seconds = 0.3, 0.1, 0.2
    trace = [
        TracePoint(max_iter=2**at, seconds=s, objective=9 - at) for at, s in enumerate(seconds)
    ]
    figures = assemble(result(case(trace=trace)), in_full=True)
    [figure] = (one for one in figures if getattr(one, "heading", "") == "Objective against time")
    assert [x for x, _ in figure.panels[0].series[0].points] == [0.1, 0.1, 0.2]


def test_a_detail_sorts_by_its_unrounded_value():
    page = render_page(result(case(sample={"peak_memory_bytes": 1_234_567})))
    assert 'data-key="1234567">1.2 MB' in page


@pytest.mark.skipif(not browser.is_installed(), reason="needs chromium and chromedriver")
def test_chromium_sorts_a_table_with_no_console_error(tmp_path):
    (path := tmp_path / "report.html").write_text(render_page(awkward_result()))
    with browser.chromium(tmp_path / "profile") as page:
        page.open(path, width=1280)
        by_time = [NAMES[1], NAMES[3], NAMES[0], NAMES[2], NAMES[4]]
        page.click("//th/button[.='fit']")
        assert page.evaluate(LABELS) == [*by_time, "late"]
        page.click("//th/button[.='fit']")
        assert page.evaluate(LABELS) == [*by_time[::-1], "late"]
        page.open(path, width=375)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.console() == []
