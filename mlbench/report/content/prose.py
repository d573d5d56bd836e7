"""The sentences round the table: short ones that change its reading, and notes on method."""

from collections import Counter

from mlbench.experiment.planning.case import OWN_LIBRARIES
from mlbench.metrics.registry import Metric
from mlbench.peers.registry import find_library
from mlbench.report import numbers
from mlbench.report.content.instructions import older_blas
from mlbench.report.content.model import Paragraph, Sentence
from mlbench.report.content.remarks import search_seconds, warm_remark
from mlbench.report.naming import Names, case_title, given_name, row_title
from mlbench.results.analysis.agreement import Agreement, check_agreement, objective_tolerance
from mlbench.results.analysis.timing import times
from mlbench.results.record import DatasetRecord, Result
from mlbench.wording import counted, listed, with_and

_PROMISES = {
    "clusters": "identical clusters",
    "neighbours": "identical neighbours",
    "predictions": "the same answer",
}


def introduction(result: Result) -> Paragraph:
    lines = []
    for dataset in result.datasets:
        whose = f"{dataset.name}: " * (len(result.datasets) > 1)
        lines += [_dataset(dataset), *(whose + note for note in dataset.notes)]
    return Paragraph.of([*lines, _conditions(result)])


def description(result: Result, metric: Metric) -> str:
    """What the main table holds, for its caption in a paper."""
    data = "; ".join(map(_dataset, result.datasets))
    data = data if len(result.datasets) == 1 else counted(len(result.datasets), "dataset")
    return f"Times and {metric.title} on {data}. {_conditions(result)}. The best score is bold."


def _conditions(result: Result) -> str:
    machine, config = result.environment, result.config
    repeats = f"median of {config.repeats} repeats" if config.repeats > 1 else "1 repeat"
    has_fewer = any(0 < len(times(case, "fit")) < config.repeats for case in result.rows)
    if config.repeats > 1 and has_fewer:
        repeats = f"median of up to {config.repeats} repeats"
    *fewer, most = sorted({case.threads or machine.threads for case in result.cases} or {1})
    threads = with_and([*map(str, fewer), counted(most, "thread")])
    return f"{threads} on {machine.cpu}, {repeats}, seed {config.seed}"


def _dataset(dataset: DatasetRecord) -> str:
    rows = counted(dataset.train_rows, "row")
    if dataset.test_rows:
        kind = "held-out" if dataset.held_out else "test"
        rows = f"{dataset.train_rows:,} train + {dataset.test_rows:,} {kind} rows"
    if dataset.folds:
        rows = f"{dataset.folds} folds of {rows}"
    facts = [rows, counted(dataset.columns, "column")]
    facts[-1] += f" ({dataset.nominal_columns:,} nominal)" if dataset.nominal_columns else ""
    facts += [counted(dataset.classes, "class", "classes")] if dataset.classes else []
    facts += ["sparse"] * dataset.sparse + ["weighted"] * dataset.weighted
    facts += ["single precision"] * (dataset.dtype == "float32")
    return f"{dataset.name}: {', '.join(facts)}"


def absent_libraries(result: Result) -> dict[str, str]:
    """Those whose cases were all skipped for one reason. They get a sentence, not a column."""
    absent = {}
    for library in dict.fromkeys(case.library for case in result.cases):
        cases = [case for case in result.rows if case.library == library]
        same = all((case.status, case.reason) == ("skipped", cases[0].reason) for case in cases)
        if same and library not in OWN_LIBRARIES:
            absent[library] = cases[0].reason or ""
    return absent


def caveats(result: Result) -> list[Sentence]:
    """Footnotes on the whole table."""
    measured = [case for case in result.rows if case.measured]
    texts = ["times are totals over the folds"] * any(case.folds for case in measured)
    texts += ["a fit time includes its search"] * any(case.grid for case in measured)
    if balanced := [case.configured_experiment for case in measured if case.class_weight]:
        models = [case for case in measured if not case.is_yardstick]
        where = "" if len(balanced) == len(models) else f"in {listed([*dict.fromkeys(balanced)])}, "
        texts.append(f"{where}models weigh all classes alike")
    differing = (one for one in check_agreement(result.cases) if one.difference)
    alarms = [Sentence(_disagreement(one), is_alarm=True) for one in differing]
    return [*map(Sentence, texts + older_blas(result)), *alarms]


def _disagreement(agreement: Agreement) -> str:
    place = f" in {agreement.cases[0].experiment}" * bool(given_name(agreement.cases[0]))
    return f"DISAGREEMENT{place}: {agreement.difference}"


def omissions(result: Result) -> Paragraph:
    skipped = absent_libraries(result).items()
    lines = [f"{find_library(name).title} was skipped: {why}" for name, why in skipped]
    if waiting := sum(not case.has_run for case in result.rows):
        lines.append(f"The run stopped early: {counted(waiting, 'case')} did not finish.")
    return Paragraph.of(lines, role="note")


def method(result: Result) -> Paragraph:
    lines, names = [], Names(result)
    verdicts = Counter(_agreement(a) for a in check_agreement(result.cases) if not a.difference)
    for verdict, count in verdicts.items():
        lines.append(f"{verdict}, in {count} experiments." if count > 1 else f"{verdict}.")
    for case in result.rows:
        place = ", ".join(filter(None, [names.group(case), case_title(case)]))
        if remark := warm_remark(case, result.rows):
            lines.append(f"{place}: {remark}.")
        if case.grid and case.measured:
            cost = numbers.duration(search_seconds(case))
            lines.append(f"{place}: its search took {cost}, and used training rows only.")
    once = [case for case in result.rows if case.status == "ok" and len(times(case, "fit")) == 1]
    if once and result.config.repeats > 1:
        lines.append(f"Timed once, with no time to repeat: {'; '.join(map(case_title, once))}.")
    return Paragraph.of([*lines, _time_spent(result)], "Notes on method", "detail")


def _agreement(agreement: Agreement) -> str:
    within = min(objective_tolerance(agreement.promise, agreement.cases[0]), 1)
    what = _PROMISES.get(agreement.promise, f"the same objective, within {within:.1%}")
    return f"These agree on {what}: {'; '.join(map(row_title, agreement.cases))}"


def _time_spent(result: Result) -> str:
    spent = result.overhead_seconds
    budget = f" of a budget of {result.config.budget:g} s" if result.config.budget else ""
    if budget and result.seconds > (result.config.budget or 0):
        budget += ", which does not count first-time compiling"
    tuning = f", tuning {spent.searching:.1f} s" * bool(spent.searching)
    return (
        f"The run took {numbers.significant(result.seconds, 2)} s{budget}. "
        "Outside the table's times: "
        f"loading {spent.loading:.1f} s, preparing and scoring {spent.preparing:.1f} s, "
        f"compiling {spent.compiling:.1f} s, warming up {spent.warming_up:.1f} s{tuning}."
    )
