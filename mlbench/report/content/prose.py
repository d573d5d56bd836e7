"""The sentences above and below the table."""

from collections import Counter

from mlbench.report import numbers
from mlbench.report.content.instructions import older_blas
from mlbench.report.content.main_table import PUBLISHED_MARK, TIE_MARK, MainTable, absent_libraries
from mlbench.report.content.model import Paragraph, Sentence
from mlbench.results.analysis.accuracy import TEST_NAMES, paired_test
from mlbench.results.analysis.agreement import OBJECTIVE_TOLERANCE, Agreement, check_agreement
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.analysis.speedup import Speedup
from mlbench.results.analysis.timing import times
from mlbench.results.record import DatasetRecord, Result
from mlbench.wording import counted, with_and

_PROMISES = {
    "clusters": "identical clusters",
    "neighbours": "identical neighbours",
    "predictions": "the same answer",
}


def introduction(result: Result) -> Paragraph:
    machine, config = result.environment, result.config
    repeats = f"median of {config.repeats} repeats" if config.repeats > 1 else "1 repeat"
    has_fewer = any(0 < len(times(case, "fit")) < config.repeats for case in result.rows)
    if config.repeats > 1 and (config.budget or has_fewer):
        repeats = f"median of up to {config.repeats} repeats"
    *fewer, most = sorted({case.threads or machine.threads for case in result.cases} or {1})
    threads = with_and([*map(str, fewer), counted(most, "thread")])
    lines = [line for dataset in result.datasets for line in [_dataset(dataset), *dataset.notes]]
    lines.append(f"{threads} on {machine.cpu}, {repeats}, seed {config.seed}")
    return Paragraph.of(lines, role="introduction")


def _dataset(dataset: DatasetRecord) -> str:
    rows = counted(dataset.train_rows, "row")
    if dataset.test_rows:
        kind = "held-out" if dataset.held_out else "test"
        rows = f"{dataset.train_rows:,} train + {dataset.test_rows:,} {kind} rows"
    if dataset.folds:
        rows = f"{dataset.folds} folds of {rows}"
    facts = [rows, counted(dataset.columns, f"{dataset.dtype} column")]
    facts += [counted(dataset.classes, "class", "classes")] if dataset.classes else []
    facts += ["sparse"] * dataset.sparse + ["weighted"] * dataset.weighted
    return f"{dataset.name}: {', '.join(facts)}"


def footnotes(result: Result, main: MainTable) -> Paragraph:
    """Each mark in the table, and what it means."""
    notes = [(letter, remark) for remark, letter in main.letters.items()]
    if main.tied:
        tied = [case for case in result.rows if case.key in main.tied]
        tests = dict.fromkeys(TEST_NAMES[paired_test(case, result)] for case in tied)
        how = f"{' or '.join(tests)}, {1 - CONFIDENCE:.0%}"
        notes.insert(0, (TIE_MARK, f"the best on its data, or too close to tell from it ({how})"))
    if result.published and main.published:
        source = f"({result.published.hardware}) and not compared: {result.published.credit}"
        notes.append((PUBLISHED_MARK, f"from other hardware {source}"))
    return Paragraph([Sentence(text, mark) for mark, text in notes], role="note")


def conclusions(result: Result, main: MainTable) -> Paragraph:
    texts = [f"{name} was skipped: {why}" for name, why in absent_libraries(result).items()]
    lines = [*map(Sentence, texts + _about_figures(result, main.speedups) + older_blas(result))]
    verdicts = Counter((_agreement(a), bool(a.difference)) for a in check_agreement(result.cases))
    for (verdict, differs), count in verdicts.items():
        text = f"{verdict}, in {count} experiments." if count > 1 else f"{verdict}."
        lines.append(Sentence(text, is_alarm=differs))
    if waiting := sum(not case.has_run for case in result.rows):
        lines.append(Sentence(f"The run stopped early: {counted(waiting, 'case')} did not finish."))
    return Paragraph([*lines, Sentence(_time_spent(result))], role="note")


def _time_spent(result: Result) -> str:
    spent = result.overhead_seconds
    budget = f" of a budget of {result.config.budget:g} s" if result.config.budget else ""
    if budget and result.seconds > (result.config.budget or 0):
        budget += ", which does not count first-time compiling"
    return (
        f"The run took {numbers.significant(result.seconds, 2)} s{budget}. "
        "Outside the table's times: "
        f"loading {spent.loading:.1f} s, preparing and scoring {spent.preparing:.1f} s, "
        f"compiling {spent.compiling:.1f} s, warming up {spent.warming_up:.1f} s."
    )


def _about_figures(result: Result, speedups: list[Speedup]) -> list[str]:
    lines = []
    if any(case.folds and case.measured for case in result.rows):
        lines.append(f"Times are totals over the folds. ± gives a {CONFIDENCE:.0%} interval.")
    if any(case.class_weight and case.measured for case in result.rows):
        lines.append("Models weigh all classes alike, by `class_weight: balanced`.")
    if any(case.grid and case.measured for case in result.rows):
        lines.append("A fit time includes its search, which used training rows only.")
    if any(one.fit and one.fit.interval for one in speedups):
        lines.append(f"A speed-up's range is its {CONFIDENCE:.0%} confidence interval.")
    if any(ratio and ratio.is_unclear for one in speedups for ratio in (one.fit, one.predict)):
        lines[-1] += f' "{numbers.UNCLEAR}" is no clear difference: the range includes 1.'
    once = [case for case in result.rows if case.status == "ok" and len(times(case, "fit")) == 1]
    if once and result.config.repeats > 1:
        lines.append(f"Timed once, with no time to repeat: {', '.join(one.title for one in once)}.")
    elif speedups and result.config.repeats == 1:
        lines.append("A speed-up needs --repeats 2 or more to have an interval.")
    return lines


def _agreement(agreement: Agreement) -> str:
    if agreement.difference:
        return f"DISAGREEMENT in {agreement.cases[0].experiment}: {agreement.difference}"
    what = _PROMISES.get(agreement.promise, f"the same objective, within {OBJECTIVE_TOLERANCE:.1%}")
    return f"{with_and([case.label for case in agreement.cases])} agree: {what}"
