"""Figures: scores beside times, predictions, scaling, solvers' traces, regions and memory."""

import itertools
from collections import defaultdict

from mlbench.algorithms.registry import promise_of
from mlbench.metrics.registry import six_digits
from mlbench.report import numbers
from mlbench.report.content.data_file import outcome
from mlbench.report.content.model import (
    Chart,
    ChartAxis,
    Dot,
    DotPlot,
    Figure,
    RegionMaps,
    Role,
    Series,
)
from mlbench.report.naming import Names, case_title, library_title, row_title
from mlbench.results.analysis.accuracy import score_interval
from mlbench.results.analysis.answer import find_answer
from mlbench.results.analysis.recommendation import contests, scored, total_seconds
from mlbench.results.analysis.scaling import curves
from mlbench.results.analysis.timing import is_busy, quiet_times
from mlbench.results.packing import unpack_pairs
from mlbench.results.readers import ReaderRun
from mlbench.results.record import CaseResult, Result

_LEAST_GAP = 1e-7
_MOST_ROWS, _MOST_SCATTERS = 40, 4
_OVERVIEW = (
    "The best is at the top. A score's bar is its 95% interval, and a time's spans its repeats."
)
_PREDICTIONS = (
    "The best models, on up to 300 held-out rows that run from the lowest target to the highest. "
    "A perfect prediction lies on the dashed line."
)
_SCALING = "Both axes are logarithmic, so a line's slope is its growth exponent."
_TRACES = (
    "Each point is a fresh fit, stopped after 1, 2, 4… iterations, apart from the timed samples. "
    "The floor of the chart is the lowest objective that was reached."
)


def figures(result: Result, role_of_first: Role) -> list[Figure]:
    found = [cases for cases in map(scored, contests(result)) if cases]
    found = [cases for cases in found if cases[0].task_entry.is_supervised] or found
    maps = RegionMaps([case for case in result.rows if case.regions], result.datasets)
    return [
        *(_overview(cases, result, role_of_first) for cases in found[:1]),
        *(_overview(cases, result, "detail") for cases in found[1:]),
        *(
            _predictions(cases, result, "detail" if at else "body")
            for at, cases in enumerate(found)
        ),
        Figure("Scaling", _SCALING, _scaling_curves(result), "detail"),
        Figure("Objective against time", _TRACES, _traces(result), "detail"),
        Figure("Decision regions", "", [maps] if maps.cases else [], "detail"),
    ]


def _time(seconds: float) -> str:
    return f"{seconds * 1e3:g}ms" if seconds < 1 else f"{seconds:g}s"


def _overview(cases: list[CaseResult], result: Result, role: Role) -> Figure:
    """A yardstick's score would squeeze the others together, so it is only named on the axis."""
    names, metric = Names(result), cases[0].metric_entry
    guesses = [f" (guessing: {numbers.score(case)})" for case in cases if case.is_yardstick]
    cases = [case for case in cases if not case.is_yardstick] or cases
    libraries = list(dict.fromkeys(map(library_title, cases)))
    ranked = sorted(cases, key=lambda case: (float(f"{case.score:.9g}"), total_seconds(case)))
    firsts = {case.key[:2]: case for case in reversed(ranked)}
    rows = list(dict.fromkeys(case.key[:2] for case in ranked))[:_MOST_ROWS]
    scores, times = [], []
    for case in (one for one in cases if one.key[:2] in rows):
        place = rows.index(case.key[:2]), library_title(case)
        scores.append(Dot(*place, case.shown_score or 0, score_interval(case, result)))
        if not (is_busy(case) or case.elsewhere):
            seconds = quiet_times(case, "total")
            times.append(Dot(*place, total_seconds(case), (min(seconds), max(seconds))))
    titles = [names.row(firsts[row]) for row in rows]
    score_axis = ChartAxis(metric.title + "".join(guesses[:1]), is_log=False)
    panels = [
        DotPlot(metric.title, score_axis, titles, libraries, scores),
        DotPlot("time", ChartAxis("time to fit and predict", _time), titles, libraries, times),
    ]
    heading = f"Scores and times on {cases[0].dataset}"
    return Figure(heading, _OVERVIEW, [panel for panel in panels if panel.dots], role)


def _predictions(cases: list[CaseResult], result: Result, role: Role) -> Figure:
    """Each row's best library stands for it."""
    names, best = Names(result), dict[tuple[str, str], CaseResult]()
    first = answer.best if (answer := find_answer(result)) else None
    for case in sorted(cases, key=lambda case: (case is not first, case.score or 0)):
        if not case.is_yardstick and any(sample.pairs for sample in case.samples):
            best.setdefault(case.key[:2], case)
    true, predicted = (ChartAxis(name, "{:,.12g}".format, False) for name in ("true", "predicted"))
    charts = []
    for case in list(best.values())[:_MOST_SCATTERS]:
        pairs = [unpack_pairs(sample.pairs).T.tolist() for sample in case.samples if sample.pairs]
        points = [(truth, guess) for some in pairs for truth, guess in some]
        ends = [(truth, truth) for truth, _ in (min(points), max(points))]
        score = f"{library_title(case)}: {case.metric_entry.title} {numbers.score(case)}"
        series = [Series(score, points, 0, is_scatter=True), Series("perfect", ends, -1, True)]
        charts.append(Chart(names.row(case), true, predicted, series))
    return Figure(f"Predicted against true on {cases[0].dataset}", _PREDICTIONS, charts, role)


def _lines(drawn: list[tuple[CaseResult, str, list[tuple[float, float]]]]) -> list[Series]:
    """A colour a variant; peers are dashed."""
    return [
        Series(case_title(case) + note, points, at, case.library != "mlbench")
        for at, (case, note, points) in enumerate(drawn)
    ]


def _scaling_curves(result: Result) -> list[Chart]:
    groups, names = defaultdict(list), Names(result)
    for curve in [*curves(result, "rows"), *curves(result, "threads")]:
        for phase in ("fit", "predict"):
            if (exponent := curve.exponent(phase)) is not None:
                points = [(float(size), seconds) for size, seconds in curve.points(phase)]
                line = curve.cases[0], f": exponent {exponent:.2f}", points
                groups[names.group(curve.fixed), curve.axis, phase].append(line)
    return [
        Chart(
            _titled(name, phase), ChartAxis(axis), ChartAxis(f"{phase} time", _time), _lines(lines)
        )
        for (name, axis, phase), lines in groups.items()
    ]


def _traces(result: Result) -> list[Chart]:
    """A chart holds only solvers of one problem, so that their objectives can be compared."""
    groups, names = defaultdict(list), Names(result)
    for case in result.rows:
        if case.trace and not case.elsewhere:
            family = "k-means" if promise_of(case.algorithm) == "clusters" else row_title(case)
            problem = [case.params.get(key) for key in ("n_clusters", "alpha", "C")]
            groups[names.group(case), family, repr(problem)].append(case)
    return [_trace(_titled(name, family), cases) for (name, family, _), cases in groups.items()]


def _titled(group: str, subject: str) -> str:
    return f"{group}: {subject}" if group and group != subject else subject


def _trace(title: str, cases: list[CaseResult]) -> Chart:
    lowest = min(point.objective for case in cases for point in case.trace or [])

    def gap(objective: float) -> float:
        return max((objective - lowest) / (abs(lowest) or 1), _LEAST_GAP)

    lines = []
    for case in cases:
        # Noise only adds time, so no fit took longer than one with more iterations.
        backwards = (case.trace or [])[::-1]
        seconds = itertools.accumulate((point.seconds for point in backwards), min)
        points = [(spent, gap(point.objective)) for spent, point in zip(seconds, backwards)]
        lines.append((case, "", points[::-1]))
    y = ChartAxis(f"objective above {six_digits(lowest)}, relative")
    return Chart(title, ChartAxis("fit time", _time), y, _lines(lines))


def memory_chart(runs: list[ReaderRun], file: str) -> Chart:
    series = []
    for at, run in enumerate(runs):
        if points := [(seconds, memory / 1e6) for seconds, memory in run.trace]:
            marker = "x" if run.seconds is None else "o"
            series.append(Series(f"{run.reader}: {outcome(run)}", points, at, end_marker=marker))
    y = ChartAxis("Memory above the start (MB)", is_log=False)
    return Chart(f"Memory while loading {file}", ChartAxis("Seconds", is_log=False), y, series)
