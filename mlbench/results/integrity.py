"""What a result must satisfy beyond its types, so that a damaged file is refused when it opens."""

import math
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.metrics.registry import BY_LOSS_NAME, METRICS
from mlbench.peers.registry import LIBRARY_NAMES
from mlbench.results import packing
from mlbench.results.record import CaseResult, Result, Sample
from mlbench.tasks.registry import TASK_NAMES

# Where a field is, and what is wrong with it.
Damage = tuple[str, str]

_LIBRARIES = (*LIBRARY_NAMES, "import")
_TUNABLE = {name for name, one in ALGORITHMS.items() if one.space}
_LARGEST = 1e18
# By a field's name, wherever it stands. A number that is not listed must not be negative.
_RANGES: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("folds", "search_folds"), (2, _LARGEST)),
    **dict.fromkeys(("rows", "threads", "cores", "max_iter"), (1, _LARGEST)),
    **{name: (one.bounds[0] - 1e-6, one.bounds[1] + 1e-6) for name, one in METRICS.items()},
    **dict.fromkeys(("jackknife", "extent", "points"), (-math.inf, math.inf)),
    **dict.fromkeys(("score", "loss", "biases", "importance"), (-math.inf, math.inf)),
    **dict.fromkeys(("confusion", "factors"), (0, math.inf)),
    **dict.fromkeys(("peak_memory_bytes", "work"), (-_LARGEST, _LARGEST)),
    **dict.fromkeys(
        ("loading", "preparing", "warming_up", "compiling", "searching"), (-_LARGEST, _LARGEST)
    ),
}
_CHECKED_ELSEWHERE = ("config", "published", "params", "setting", "grid", "thread_pools")


def find_damage(result: Result) -> Iterator[Damage]:
    yield from _out_of_range(result, "", "")
    datasets, keys = {dataset.name: dataset.scatter for dataset in result.datasets}, set()
    for at, case in enumerate(result.cases):
        if case.dataset not in datasets:
            yield f"cases.{at}.dataset", "it is not among the datasets"
        elif case.regions and not ((scatter := datasets[case.dataset]) and scatter.points):
            yield f"cases.{at}.regions", "its dataset has no scatter to draw them on"
        if case.key in keys:
            yield f"cases.{at}.label", "another case has the same name"
        keys.add(case.key)
        yield from ((f"cases.{at}.{place}", why) for place, why in _in_case(case))


def _out_of_range(value: Any, place: str, name: str) -> Iterator[Damage]:
    if isinstance(value, BaseModel):
        for key, field in value:
            if field is not None and key not in _CHECKED_ELSEWHERE:
                yield from _out_of_range(field, f"{place}.{key}".lstrip("."), key)
    elif isinstance(value, list | tuple | dict):
        for at, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _out_of_range(item, f"{place}.{at}", name)
    elif isinstance(value, int | float):
        low, high = _RANGES.get(name, (0, _LARGEST))
        if not low <= value <= high or abs(value) == math.inf:
            yield place, f"it cannot be {value!r:.30}"


def _in_case(case: CaseResult) -> Iterator[Damage]:
    known = {"task": TASK_NAMES, "metric": BY_LOSS_NAME, "library": _LIBRARIES}
    for name, choices in known.items():
        if getattr(case, name) not in choices:
            yield name, f"{getattr(case, name)!r:.30} is not a {name}"
            return
    for name in ("fit_seconds", "predict_seconds"):
        seconds = getattr(case, name)
        if seconds is not None and len(seconds) < len(case.samples):
            yield name, "it has fewer times than there are samples"
    if case.tune and not case.is_blend and case.algorithm not in _TUNABLE:
        yield "tune", "its algorithm has no settings to try"
    if case.grid and not all(case.grid.values()):
        yield "grid", "a parameter has no values"
    for name in ("classes", "confidence") if case.regions else ():
        packed = getattr(case.regions, name)
        if packed is not None and _unpacked(packing.unpack_map, packed) is None:
            yield f"regions.{name}", "it cannot be unpacked"
    for at, sample in enumerate(case.samples):
        yield from ((f"samples.{at}.{place}", why) for place, why in _in_sample(sample, case))
    scored = {(one.repeat, one.fold, one.inner) for one in case.whole_repeats if one.test_rows}
    if case.folds and case.measured and len(scored) < case.folds:
        yield "samples", "too few of them were scored"


def _in_sample(sample: Sample, case: CaseResult) -> Iterator[Damage]:
    if sample.test_rows and sample.score_by(case.metric_entry) is None:
        yield case.metric_entry.name, "it is missing"
    if sample.test_rows and case.folds and not sample.train_rows:
        yield "train_rows", "a fold must have some"
    if sample.fold is not None and sample.fold >= (case.folds or 1):
        yield "fold", "the case has no such fold"
    if sample.mistakes is not None:
        found = _unpacked(packing.unpack_mistakes, sample.mistakes)
        if found is None or len(found) != (sample.test_rows or len(found)):
            yield "mistakes", "it does not hold one value for each test row"
    if case.tune and sample.tuned is None:
        yield "tuned", "it is missing"
    if case.is_blend and sample.tuned and not sample.tuned.members:
        yield "tuned.members", "a blend must have some"
    matrix = (sample.explanation and sample.explanation.confusion) or []
    if any(len(row) != len(matrix) for row in matrix):
        yield "explanation.confusion", "it is not square"
    if sample.pairs is not None and _unpacked(packing.unpack_pairs, sample.pairs) is None:
        yield "pairs", "it cannot be unpacked"


def _unpacked(unpack: Callable[[str], Any], packed: str) -> Any:
    try:
        return unpack(packed)
    except ValueError, zlib.error:
        return None
