"""A history: its steps, each measure's course and drift, and the commits that could not run."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from mlbench.report.content.gate.cells import change_cell, figure, measure_name, name_of, ratio_cell
from mlbench.report.content.model import (
    Cell,
    Chart,
    ChartAxis,
    Column,
    Content,
    Figure,
    Paragraph,
    Sentence,
    Series,
    Table,
    TableRow,
    columns,
)
from mlbench.report.numbers import size
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.gate.history import History, Step, Trend
from mlbench.results.gate.measures import PHASES, Measure
from mlbench.results.gate.rules import Rules
from mlbench.wording import counted, with_and

_BARS = "▁▂▃▄▅▆▇█"
_CHART_WIDTH = 32
_SHORT_HASH = 8
_MOST_NAMED = 3


def describe_history(history: History, rules: Rules, is_for_a_page: bool) -> list[Content]:
    """A page is read from the top, and a terminal from the bottom."""
    steps = [
        _steps(history, history.steps, "Steps"),
        _steps(history, history.unconfirmed, "Changes that were not pinned on a commit"),
    ]
    found = [table for table in steps if table.rows]
    course: list[Content] = [_course(history, rules), _charts(history)] if history.trends else []
    skipped = [_skipped(history)] if history.skipped else []
    notes = Paragraph.of(_notes(history, rules), role="note")
    verdict = Paragraph([], _summary(history, rules), "verdict")
    if is_for_a_page:
        return [verdict, *found, *course, *skipped, notes]
    return [*course, *skipped, *found, notes, verdict]


def _figures(found: Step | Trend) -> list[Cell]:
    return [Cell(figure(one, found.quantity, found.case), one) for one in (found.old, found.new)]


def _steps(history: History, steps: list[Step], caption: str) -> Table:
    places = {commit.hash: at for at, commit in enumerate(history.commits)}
    rows = []
    for step in steps:
        group = f"{step.commit:.{_SHORT_HASH}} {step.subject}"
        if step.range:
            first, last = step.range
            among = counted(places[last] - places[first] + 1, "commit")
            group = f"{first:.{_SHORT_HASH}} to {last:.{_SHORT_HASH}}: somewhere in {among}"
        cells = [Cell(name_of(step.case)), Cell(measure_name(step.quantity, step.case))]
        cells += [*_figures(step), change_cell(step, step.ratio > 1)]
        rows.append(TableRow(cells, group))
    headings = [
        *columns("commit and case", "measure"),
        *columns("old", "new", "new/old", numeric=True),
    ]
    return Table(headings, rows, caption)


def _course(history: History, rules: Rules) -> Table:
    rows, notes = [], list[Sentence]()
    for trend in history.trends:
        rest = trend.unexplained
        is_alarm = any(rest is one and one.ratio > 1 for one in history.drift)
        cells = [
            Cell(measure_name(trend.quantity, trend.case)),
            Cell(_sparkline(history, trend, rules)),
            *_figures(trend),
            ratio_cell(rest.ratio, rest.interval, is_alarm) if rest else Cell(),
        ]
        if _is_coarse(trend, rules):
            cells[0] = replace(cells[0], marks=str(len(notes) + 1))
            said = (
                f"noisy, so a step under {(trend.least_step or 1) - 1:.0%} may show only as drift"
            )
            notes.append(Sentence(said, cells[0].marks))
        rows.append(TableRow(cells, name_of(trend.case)))
    if any(trend.unexplained for trend in history.trends):
        notes.append(Sentence("Drift is what the steps leave unexplained of the change."))
    first, last = (f"{history.commits[at].hash:.{_SHORT_HASH}}" for at in (0, -1))
    figures = columns(f"{first} to {last}", "first", "last", "drift", numeric=True)
    return Table(
        [Column("case"), *figures], rows, "From the first commit to the last", footnotes=notes
    )


def _is_coarse(trend: Trend, rules: Rules) -> bool:
    return trend.quantity in PHASES and (trend.least_step or 1) - 1 > 1.25 * rules.threshold


def _points(history: History, trend: Trend) -> list[tuple[int, float]]:
    places = enumerate(commit.hash for commit in history.commits)
    return [(at, trend.levels[commit]) for at, commit in places if commit in trend.levels]


def _sparkline(history: History, trend: Trend, rules: Rules) -> str:
    """A commit that was not timed has the level of the last that was. Ends that cannot run are
    dots. A change under twice the threshold does not fill the height, so noise looks flat."""
    points, count = _points(history, trend), len(history.commits)
    least, most = min(level for _, level in points), max(level for _, level in points)
    span = max(most - least, 2 * rules.threshold * most) or 1
    span = max(span, 2 * rules.memory_floor) if trend.quantity == "memory" else span
    bars = {at: _BARS[round((level - least) / span * (len(_BARS) - 1))] for at, level in points}
    bars |= {at: "·" for at in _skips(history, trend) if not points[0][0] < at < points[-1][0]}
    places = (column * (count - 1) // (_CHART_WIDTH - 1) for column in range(_CHART_WIDTH))
    return "".join(
        bars[max((at for at in bars if at <= place), default=min(bars))] for place in places
    )


def _skips(history: History, trend: Trend) -> list[int]:
    skipped = {skip.commit for skip in history.skipped if skip.case.key == trend.case.key}
    return [at for at, commit in enumerate(history.commits) if commit.hash in skipped]


def _charts(history: History) -> Figure:
    charts = []
    x = ChartAxis(f"commits after {history.commits[0].hash:.{_SHORT_HASH}}", is_log=False)
    for _, group in itertools.groupby(history.trends, lambda trend: trend.case.key):
        trends, series = list(group), []
        for trend in trends:
            points = _points(history, trend)
            unit = points[0][1] or max(level for _, level in points) or 1
            name = measure_name(trend.quantity, trend.case)
            colour = get_args(Measure).index(trend.quantity)
            series.append(Series(name, [*_stairs(points, unit, len(history.commits))], colour))
        y = ChartAxis("against the first commit", "{:g}×".format, is_log=False)
        charts.append(Chart(name_of(trends[0].case), x, y, series))
    caption = "Each line holds its level until the next commit that was timed."
    return Figure("Each case's course", caption, charts)


def _stairs(
    points: list[tuple[int, float]], unit: float, count: int
) -> Iterator[tuple[int, float]]:
    for (at, level), (then, _) in itertools.pairwise([*points, (count - 1, 0)]):
        yield from ((at, level / unit), (then, level / unit))


def _skipped(history: History) -> Paragraph:
    cases = defaultdict[tuple[str, str], list[str]](list)
    for skip in history.skipped:
        cases[f"{skip.commit:.{_SHORT_HASH}} {skip.subject}", skip.reason].append(
            name_of(skip.case)
        )
    lines = [
        f"{commit}, for {names[0] if len(names) == 1 else counted(len(names), 'case')}: {why}"
        for (commit, why), names in cases.items()
    ]
    return Paragraph.of(lines, "Commits that were tried and skipped")


def _notes(history: History, rules: Rules) -> Iterator[str]:
    yield from history.notes
    if names := [name_of(one.case) for one in history.unchanged]:
        yield f"No commit changed the code of these, so they were not run: {'; '.join(names)}."
    if names := [name_of(one.case) for one in history.uncompared]:
        yield f"These ran on fewer than two commits, so they were not compared: {'; '.join(names)}."
    yield (
        f"{history.timed_commits} of the {len(history.commits)} commits were timed. Each ratio has "
        f"its {CONFIDENCE:.0%} interval. A step is a significant change of over "
        f"{100 * rules.threshold:g}% in time, of over {100 * rules.memory_threshold:g}% and "
        f"{size(round(rules.memory_floor))} in peak memory, or past the score's tolerance."
    )


def _summary(history: History, rules: Rules) -> str:
    found = [counted(len(history.steps), "step")] * bool(history.steps)
    for one in history.drift[:_MOST_NAMED]:
        what = f"the {measure_name(one.quantity, one.case)} of {name_of(one.case)}"
        found.append(f"a drift of {one.ratio:.2f}× in {what}")
    if unnamed := history.drift[_MOST_NAMED:]:
        found.append(counted(len(unnamed), "more drift"))
    found += [counted(len(history.unconfirmed), "unconfirmed change")] * bool(history.unconfirmed)
    if not history.complete:
        return f"Stopped early, having found {with_and(found or ['nothing yet'])}."
    if history.is_blind:
        return "No case ran on two commits, so nothing could be compared."
    return " ".join(
        [f"Found {with_and(found or ['no step', 'no drift'])}.", *_cautions(history, rules)]
    )


def _cautions(history: History, rules: Rules) -> Iterator[str]:
    if history.uncompared:
        yield f"{counted(len(history.uncompared), 'case')} could not be compared."
    if ended := {
        trend.case.key
        for trend in history.trends
        if max(_skips(history, trend), default=0) > _points(history, trend)[-1][0]
    }:
        yield f"{counted(len(ended), 'case')} cannot run at the last commit."
    if any(_is_coarse(trend, rules) for trend in history.trends):
        yield "Noise may have hidden small steps in the times that are marked."
