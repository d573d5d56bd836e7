"""What the page's charts show: the frontier, scaling curves and solvers' traces."""

from collections import defaultdict

from mlbench.report import figures
from mlbench.report.advice import Names
from mlbench.report.charts import PALETTE, Chart, Series
from mlbench.results.analysis.recommendation import contests, frontier, scored, total_seconds
from mlbench.results.analysis.scaling import curves
from mlbench.results.analysis.timing import times
from mlbench.results.record import CaseResult, Result

_LEAST_GAP = 1e-7


def _time(seconds: float) -> str:
    return f"{seconds * 1e3:g}ms" if seconds < 1 else f"{seconds:g}s"


def _number(value: float) -> str:
    return f"{value:,g}"


def frontiers(result: Result) -> list[Chart]:
    names = Names(result)
    classified = [scored(cases) for cases in contests(result) if cases[0].task == "classify"]
    return [_frontier(cases, names) for cases in classified if cases]


def _frontier(cases: list[CaseResult], names: Names) -> Chart:
    best = frontier(cases)
    series = []
    for number, case in enumerate(sorted(cases, key=total_seconds), 1):
        seconds, score = times(case, "total"), case.shown_score or 0
        series.append(
            Series(
                f"{names.of(case)}: {figures.score(case)}, {figures.duration(total_seconds(case))}",
                [(total_seconds(case), score)],
                PALETTE[0] if any(case is one for one in best) else PALETTE[-1],
                badge=str(number),
                spans=[(min(seconds), max(seconds), score)],
            )
        )
    stairs = [(total_seconds(case), case.shown_score or 0) for case in best]
    y = figures.METRIC_NAMES[cases[0].metric], _number
    return Chart(cases[0].dataset, series, ("fit + predict", _time), y, False, stairs)


def _lines(drawn: list[tuple[CaseResult, str, list[tuple[float, float]]]]) -> list[Series]:
    """A colour a variant; peers are dashed."""
    return [
        Series(case.title + note, points, PALETTE[at % len(PALETTE)], case.library != "mlbench")
        for at, (case, note, points) in enumerate(drawn)
    ]


def scaling_curves(result: Result) -> list[Chart]:
    groups = defaultdict(list)
    for curve in [*curves(result, "rows"), *curves(result, "threads")]:
        for phase in ("fit", "predict"):
            if (exponent := curve.exponent(phase)) is not None:
                points = [(float(size), seconds) for size, seconds in curve.points(phase)]
                line = curve.cases[0], f": exponent {exponent:.2f}", points
                groups[curve.context, curve.axis, phase].append(line)
    return [
        Chart(f"{context}: {phase}", _lines(lines), (axis, _number), (f"{phase} time", _time))
        for (context, axis, phase), lines in groups.items()
    ]


def traces(result: Result) -> list[Chart]:
    """A chart holds only solvers of one problem, so that their objectives can be compared."""
    groups = defaultdict(list)
    for case in result.rows:
        if case.trace:
            family = "k-means" if case.algorithm.startswith("kmeans.") else case.algorithm
            problem = [case.params.get(key) for key in ("n_clusters", "alpha", "C")]
            groups[case.experiment, family, repr(problem)].append(case)
    return [_trace(f"{name}: {family}", cases) for (name, family, _), cases in groups.items()]


def _trace(title: str, cases: list[CaseResult]) -> Chart:
    lowest = min(point.objective for case in cases for point in case.trace or [])

    def gap(objective: float) -> float:
        return max((objective - lowest) / (abs(lowest) or 1), _LEAST_GAP)

    lines = [
        (case, "", [(point.seconds, gap(point.objective)) for point in case.trace or []])
        for case in cases
    ]
    y = f"objective above {figures.objective(lowest)}, relative", "{:g}".format
    return Chart(title, _lines(lines), ("fit time", _time), y)
