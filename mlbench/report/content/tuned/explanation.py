"""The answer on held-out rows: its mistakes by class or its residuals, and its columns' worth."""

import statistics

import numpy as np

from mlbench.metrics.registry import four_digits
from mlbench.report import numbers
from mlbench.report.content.model import (
    Cell,
    Column,
    Content,
    Paragraph,
    Sentence,
    Table,
    TableRow,
    columns,
)
from mlbench.results.analysis.answer import Answer
from mlbench.results.packing import unpack_pairs
from mlbench.results.record import (
    MOST_EXPLAINED_CLASSES,
    MOST_EXPLAINED_COLUMNS,
    Explanation,
    Result,
)
from mlbench.wording import counted

_MOST_CONFUSED_CLASSES, _MOST_COLUMNS, _BANDS = 12, 15, 5


def explanation(result: Result, answer: Answer) -> list[Content]:
    samples = [one for one in answer.chosen.samples if not one.repeat]
    found = [one.explanation for one in samples if one.explanation]
    has_classes = answer.best.task_entry.has_classes
    return [
        _by_class(result, found) if has_classes else _residuals(answer),
        _importance(answer, found, result.datasets[0].columns),
    ]


def _by_class(result: Result, found: list[Explanation]) -> Content:
    caption = "The answer, class by class"
    if not (matrices := [np.array(one.confusion) for one in found if one.confusion]):
        why = f"This is shown for up to {MOST_EXPLAINED_CLASSES} classes."
        return Paragraph.of([why] * bool(found), caption, "detail")
    size = max(map(len, matrices))
    matrix = np.sum([np.pad(one, (0, size - len(one))) for one in matrices], axis=0)
    labels = [*(result.datasets[0].labels or ()), *map(str, range(size))]
    seen = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1))
    shown = seen if len(seen) <= _MOST_CONFUSED_CLASSES else seen[:0]
    rows = []
    for at in seen:
        totals = matrix[at].sum(), matrix[:, at].sum()
        shares = [matrix[at, at] / total if total else None for total in totals]
        cells = [
            numbers.number_cell(share, lambda x: f"{x:.3f}".removeprefix("0")) for share in shares
        ]
        counts = [numbers.number_cell(float(count), _count) for count in matrix[at, shown]]
        rows.append(TableRow([Cell(labels[at]), *cells, *counts]))
    predicted = [Column(labels[at], True, "predicted as", part=labels[at]) for at in shown]
    headings = [Column("class"), *columns("recall", "precision", numeric=True), *predicted]
    note = "recall: the share of a class that was found; precision: the share of its predictions"
    notes = [
        f"{note} that were right",
        *["rows count by their weights"] * result.datasets[0].weighted,
    ]
    return Table(headings, rows, caption, "detail", [*map(Sentence, notes)])


def _count(weight: float) -> str:
    return f"{weight:,.0f}" if weight % 1 == 0 or weight >= 100 else f"{weight:.3g}"


def _residuals(answer: Answer) -> Table:
    """In bands of the prediction, since bands of the truth would show a bias in any model."""
    packed = [unpack_pairs(one.pairs) for one in answer.chosen.samples if one.pairs]
    truth, predicted = np.hstack([np.zeros((2, 0)), *packed])
    order, rows = np.argsort(predicted), []
    for band in filter(len, np.array_split(order, _BANDS)):
        gaps, (low, high) = truth[band] - predicted[band], predicted[band[[0, -1]]]
        figures = [gaps.mean(), *np.quantile(gaps, [0.05, 0.5, 0.95])]
        cells = [numbers.number_cell(float(one), _signed) for one in figures]
        rows.append(TableRow([Cell(f"{_signed(low)} to {_signed(high)}", float(low)), *cells]))
    headings = [Column("predicted"), *columns("mean", "5%", "median", "95%", numeric=True)]
    note = (
        f"a residual is the truth less the prediction; from {counted(len(truth), 'held-out row')}"
    )
    return Table(headings, rows, "The answer's residuals", "detail", [Sentence(note)])


def _signed(value: float) -> str:
    return "-" * int(value < 0) + four_digits(abs(value))


def _importance(answer: Answer, found: list[Explanation], columns_in_file: int) -> Content:
    caption, metric = "What the answer leans on", answer.best.metric_entry
    if not (each := [one.importance for one in found if one.importance]):
        why = "The budget left no time for this."
        if columns_in_file > MOST_EXPLAINED_COLUMNS:
            why = f"This is shown for up to {MOST_EXPLAINED_COLUMNS} columns."
        return Paragraph.of([why] * bool(found), caption, "detail")
    rises = {name: statistics.fmean(one.get(name, 0) for one in each) for name in each[0]}
    ranked = sorted(rises, key=lambda name: -rises[name])
    rows = [
        TableRow([Cell(name), Cell(numbers.like_score(rises[name], answer.chosen), rises[name])])
        for name in ranked[:_MOST_COLUMNS]
    ]
    count = counted(sum(one.shuffled_rows or 0 for one in found), "held-out row")
    notes = [f"how much worse the score gets when a column is shuffled among {count}"]
    if rest := len(ranked) - len(rows):
        notes.append(f"{counted(rest, 'more column')} not shown")
    headings = [
        Column("column"),
        Column(
            f"{metric.heading} lost" if metric.higher_is_better else f"{metric.heading} added", True
        ),
    ]
    return Table(headings, rows, caption, "detail", [*map(Sentence, notes)])
