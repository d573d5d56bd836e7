"""The JSON that github-action-benchmark and Bencher read, to follow figures from commit to commit.

Both know a figure by its name, so that is made only of what the config says. Every figure is a
cost, lower being better. A case that has none is left out, so that it never seems quick.
"""

import json
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from mlbench.results.analysis.timing import is_busy, quiet_times
from mlbench.results.gate.measures import PHASES, peaks
from mlbench.results.gate.quality import losses
from mlbench.results.record import CaseResult, Result


@dataclass(frozen=True)
class _Figure:
    """`values` has one for each repeat."""

    measure: str
    unit: str
    values: list[float]


def render_action_benchmark(result: Result) -> str:
    """For the action's `tool: customSmallerIsBetter`."""
    entries = [
        {
            "name": f"{_name(case)}: {one.measure}",
            "unit": one.unit,
            "value": statistics.median(one.values),
            "range": f"± {(max(one.values) - min(one.values)) / 2:.3g}",
            "extra": f"median of {len(one.values)}" + ", on a busy machine" * is_busy(case),
        }
        for case in result.rows
        for one in _figures(case)
    ]
    return json.dumps(entries, indent=2) + "\n"


def render_bencher(result: Result) -> str:
    """Bencher Metric Format. Its built-in measure `latency` is in nanoseconds."""
    benchmarks: dict[str, dict[str, dict[str, float]]] = {}
    for case in result.rows:
        for one in _figures(case):
            is_time = one.measure in PHASES
            name = f"{_name(case)}: {one.measure}" if is_time else _name(case)
            values = [value * (1e9 if is_time else 1) for value in one.values]
            benchmarks.setdefault(name, {})["latency" if is_time else one.measure] = {
                "value": statistics.median(values),
                "lower_value": min(values),
                "upper_value": max(values),
            }
    return json.dumps(benchmarks, indent=2) + "\n"


def _name(case: CaseResult) -> str:
    return f"{case.experiment} / {case.title}"


def _figures(case: CaseResult) -> Iterator[_Figure]:
    if not case.measured:
        return
    found = [_Figure(phase, "seconds", quiet_times(case, phase)) for phase in PHASES]
    found.append(_Figure("memory", "bytes", peaks(case)))
    metric = case.metric_entry
    score = _Figure(
        metric.loss_name.replace("_", "-"), metric.loss_title, losses(case.repeats, metric)
    )
    yield from (one for one in [*found, score] if one.values)
