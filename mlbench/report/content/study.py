"""A study of several datasets: its matrix of scores, what the tests say, and its diagram."""

import re
from dataclasses import replace

from mlbench.report import numbers
from mlbench.report.content.model import (
    Cell,
    Column,
    Figure,
    Paragraph,
    RankDiagram,
    Sentence,
    Table,
    TableRow,
    columns,
)
from mlbench.report.naming import Names, library_title
from mlbench.report.numbers import number_cell, p_value
from mlbench.results.analysis.accuracy import deviation
from mlbench.results.analysis.study import LEVEL, Study
from mlbench.results.record import CaseResult
from mlbench.wording import counted

_PAIRS = f"Wilcoxon's signed-rank test with Holm's correction, at {LEVEL:.0%}"


def matrix(study: Study, names: Names) -> Table:
    standings, first = study.standings, study.standings[0].cases[0]
    datasets = _without_endings([case.dataset for case in standings[0].cases])
    rows = list(map(_scores, datasets, zip(*(one.cases for one in standings))))
    lowest = min(one.by_score for one in standings)
    ranks = [
        Cell(
            f"{one.by_score:.2f}", one.by_score, emphasis="best" if one.by_score == lowest else None
        )
        for one in standings
    ]
    rows.append(TableRow([Cell("Mean rank", emphasis="strong"), *ranks]))
    if any(one.by_time for one in standings):
        rows.append(TableRow([Cell("Rank by time"), *(number_cell(o.by_time) for o in standings)]))
    headings = [Column(title, True, part=str(at)) for at, title in enumerate(_titles(study, names))]
    spread = any(cell.interval for row in rows for cell in row.cells)
    caption = first.metric_entry.title[:1].upper() + first.metric_entry.title[1:]
    caption += " on each dataset" + ": mean ± standard deviation over its folds" * spread
    unfinished = any(not case.measured for one in standings for case in one.cases)
    return Table(
        [Column("", title="dataset"), *headings],
        rows,
        caption,
        "lead",
        [Sentence("none: it did not finish, and ranks last")] * unfinished,
        " ".join([f"{caption}. The best is bold.", *_findings(study, names)]),
    )


def _titles(study: Study, names: Names) -> list[str]:
    cases = [one.cases[0] for one in study.standings]
    return [
        names.row(case) + f" in {library_title(case)}" * (case.library not in ("mlbench", "import"))
        for case in cases
    ]


def _without_endings(files: list[str]) -> list[str]:
    stems = [re.sub(r"(\.[a-z]\w*)+$", "", file) for file in files]
    return stems if len({*stems} - {""}) == len(files) else files


def _scores(dataset: str, cases: tuple[CaseResult, ...]) -> TableRow:
    best = min((c for c in cases if c.measured), key=lambda case: case.score or 0, default=None)

    def cell(case: CaseResult) -> Cell:
        if not (case.measured and best):
            return Cell("none")
        text, spread = numbers.score(case), deviation(case)
        interval = "" if spread is None else f"±{case.metric_entry.format(spread)}"
        is_best = text == numbers.score(best)
        return Cell(text, case.shown_score, interval, emphasis="best" if is_best else None)

    return TableRow([Cell(dataset), *map(cell, cases)])


def verdict(study: Study, names: Names) -> Paragraph:
    titles, standings = _titles(study, names), study.standings
    lowest = standings[study.order[0]].by_score
    leaders = " tied with ".join(t for t, one in zip(titles, standings) if one.by_score == lowest)
    lead = f"Best mean rank over {len(standings[0].cases)} datasets: {leaders} ({lowest:.2f})."
    return Paragraph.of([lead, *_findings(study, names)] * (len(titles) > 1), role="verdict")


def _findings(study: Study, names: Names) -> list[str]:
    tests, titles, (best, *others) = study.tests, _titles(study, names), study.order
    datasets, found = len(study.standings[0].cases), []
    if tests.friedman:
        chi_squared, p = tests.friedman
        shown = p_value(p) if p < 0.001 else f"= {p_value(p)}"
        outcome = "that some differ" if p < LEVEL else "no clear difference"
        found.append(f"Friedman's test finds {outcome} (chi-squared {chi_squared:.1f}, p {shown}).")
    if others and not tests.pairs:
        few = f"{counted(datasets, 'dataset')} are too few to say which pairs differ"
        found.append(f"{few}: with {len(titles)} algorithms, that takes {tests.least_datasets}.")
    elif others:
        beaten = "; ".join(titles[at] for at in others if tests.differ(best, at))
        found.append(f"{titles[best]} is clearly better than: {beaten or 'none'} ({_PAIRS}).")
    return found


def pair_table(study: Study, names: Names) -> Table:
    titles, order, rows = _titles(study, names), study.order, []
    for pair, test in sorted(study.tests.pairs.items(), key=lambda item: item[1].p_value):
        better, worse = sorted(pair, key=order.index)
        corrected = number_cell(test.corrected, p_value)
        corrected = (
            replace(corrected, emphasis="strong") if study.tests.differ(*pair) else corrected
        )
        plain = number_cell(test.statistic, "{:g}".format), number_cell(test.p_value, p_value)
        rows.append(TableRow([Cell(titles[better]), Cell(titles[worse]), *plain, corrected]))
    headings = columns("better rank", "worse rank") + columns("T", "p", "corrected", numeric=True)
    return Table(headings, rows, f"Each pair by {_PAIRS}", "detail")


def diagram(study: Study, names: Names) -> Figure:
    titles, metric = _titles(study, names), study.standings[0].cases[0].metric_entry
    ranks = [(titles[at], study.standings[at].by_score) for at in study.order]
    panels = [RankDiagram(metric.title, ranks, study.alike_runs())] * (len(ranks) > 1)
    caption = "Mean ranks; 1 is best. A bar joins algorithms that the tests cannot tell apart."
    return Figure("Critical difference", caption, panels, "lead")
