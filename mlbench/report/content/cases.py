"""A table for further analysis: a row a case, with unrounded numbers."""

import json
from typing import Any

from mlbench.experiment.planning.case import Key
from mlbench.metrics.registry import METRIC_NAMES, METRICS
from mlbench.report.content.main_table import speedup_of
from mlbench.report.content.model import Cell, Table, TableRow, columns
from mlbench.report.content.remarks import best_setting, remarks, search_seconds
from mlbench.results.analysis.accuracy import margin, tied_with_best
from mlbench.results.analysis.timing import median_time, times
from mlbench.results.record import CaseResult, Result


def case_table(result: Result) -> Table:
    tied = tied_with_best(result)
    lines = [_line(case, result, tied) for case in result.cases]
    rows = [TableRow([*map(_cell, line.values())]) for line in lines]
    return Table(columns(*lines[0]) if lines else [], rows)


def _cell(value: str | float | None) -> Cell:
    return Cell(value) if isinstance(value, str) else Cell(value=value)


def _line(case: CaseResult, result: Result, tied: set[Key]) -> dict[str, Any]:
    line = case.model_dump(include={"dataset", "experiment", "label", "algorithm", "library"})
    line |= {
        "params": json.dumps(case.params),
        "rows": case.rows,
        "threads": case.threads or result.environment.threads,
        "status": case.status,
        "repeats": len(times(case, "fit")),
        "fit_seconds": median_time(case, "fit"),
        "predict_seconds": median_time(case, "predict"),
        **{name: case.score_by(METRICS[name]) for name in METRIC_NAMES},
        "margin": margin(case),
        "tied_with_best": case.key in tied,
        "objective": case.objective,
        "peak_memory_bytes": case.peak_memory_bytes,
        "work": json.dumps(case.work) if case.work else None,
    }
    searched = case.grid and case.measured
    line["setting_of"] = case.setting_of
    line["best_setting"] = best_setting(case)[0] if searched else None
    line["search_seconds"] = search_seconds(case) if searched else None
    speedup = speedup_of(case, result)
    line["against"] = speedup.against if speedup else None
    for phase in ("fit", "predict", "total"):
        ratio = getattr(speedup, phase, None)
        line[f"{phase}_speedup"] = ratio.value if ratio else None
        interval = (ratio and ratio.interval) or (None, None)
        line[f"{phase}_speedup_low"], line[f"{phase}_speedup_high"] = interval
    if speedup and speedup.at_least is not None:
        line["total_speedup_low"] = speedup.at_least
    line["notes"] = "; ".join(remarks(case)) or case.reason
    return line
