"""What `mlbench load` prints: a file's description, and how its readers compare."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from mlbench.data.describe.inspection import Inspection
from mlbench.data.describe.summary import FileSummary
from mlbench.report.content.model import Cell, Paragraph, Sentence, Table, TableRow, columns
from mlbench.report.numbers import duration, factor, number_cell, size
from mlbench.results.readers import ReaderRun
from mlbench.wording import counted, printable

_FORMAT_NAMES = {"parquet": "Parquet", "mlb": ".mlb", "named": "named dataset"}
_MOST_CLASSES_SHOWN = 20
_LONGEST_LABEL = 30
_BAR_WIDTH = 20


def as_record(inspection: Inspection, runs: Sequence[ReaderRun]) -> dict[str, Any]:
    """The same as plain data, for `--json`. A sum that overflowed is null."""
    summary = inspection.summary
    record: dict[str, Any] = {"file": inspection.file} | asdict(summary)
    classes = summary.classes
    record |= {
        "target": {"name": summary.target.name, "kind": summary.target.kind},
        "density": summary.density,
        "distinct_labels": None if classes is None else sum(n > 0 for n in classes.values()),
        "compression": inspection.compression,
        "bytes": inspection.content_bytes,
        "seconds": inspection.seconds,
        "megabytes_per_second": _speed(inspection),
        "peak_memory_bytes": inspection.peak_memory_bytes,
    }
    for key in ("numeric_sum", "weight_sum"):
        record[key] = record[key] if math.isfinite(record[key]) else None
    if runs:
        record["readers"] = [{k: v for k, v in asdict(run).items() if k != "trace"} for run in runs]
    return record


def describe_file(inspection: Inspection) -> Paragraph:
    summary = inspection.summary
    form = [_FORMAT_NAMES.get(summary.format, summary.format.upper())]
    form += ["sparse" if summary.sparse else "dense"]
    form += [] if summary.first_index is None else [f"indices from {summary.first_index}"]
    form += [inspection.compression] if inspection.compression else []
    cells = summary.rows * (summary.features + 1)
    facts = {
        "Format": ", ".join(form),
        "Shape": f"{counted(summary.rows, 'row')} × {counted(summary.features, 'feature')}",
        "Features": ", ".join(f"{count:,} {kind}" for kind, count in summary.kinds.items()),
        "Density": f"{_percent(summary.density)} ({counted(summary.nonzeros, 'non-zero')})",
        "Missing": _share(summary.missing, cells) if summary.missing else "none",
        "Infinite": _share(summary.infinite, cells) if summary.infinite else "",
        "Weights": f"sum to {summary.weight_sum:,.6g}" if summary.weighted else "",
        "Groups": "rows have a qid" if summary.grouped else "",
        "Target": _describe_target(summary),
    }
    lines = [Sentence(text, name) for name, text in facts.items() if text]
    lines += map(Sentence, _class_balance(summary))
    lines += [Sentence(note, "Note") for note in summary.notes]
    read = f"in {duration(inspection.seconds)}"
    if inspection.content_bytes:
        read = f"{_bytes(inspection.content_bytes)} {read}, {_speed(inspection):,.1f} MB/s"
    lines += [Sentence(read, "Read"), Sentence(size(inspection.peak_memory_bytes), "Peak memory")]
    return Paragraph(lines, inspection.file, "facts")


def describe_readers(runs: Sequence[ReaderRun], inspection: Inspection) -> tuple[Table, Paragraph]:
    """The first run is mlbench's, which the others are measured against."""
    figures = columns("Time", "MB/s", "Peak memory", "Time ÷ mlbench", numeric=True)
    rows = [_reader_row(run, runs[0].seconds, inspection) for run in runs]
    note = "Each loads the whole file. Memory is above the process's level before the read."
    return Table(columns("Reader") + figures, rows), Paragraph.of([note], role="note")


def _reader_row(run: ReaderRun, ours: float | None, inspection: Inspection) -> TableRow:
    if run.seconds is None:
        notes = [run.note] if run.status == "failed" else []
        return TableRow([Cell(run.reader), *[Cell()] * 3, Cell(outcome(run))], notes=notes)
    cells = [
        Cell(run.reader),
        number_cell(run.seconds, duration),
        number_cell((inspection.content_bytes or 0) / 1e6 / run.seconds, "{:,.1f}".format),
        number_cell(run.peak_memory_bytes or 0, size),
        Cell(f"{factor(run.seconds / ours)}×", run.seconds / ours) if ours else Cell(),
    ]
    rows = inspection.summary.rows
    notes = [f"but it found {run.rows:,} rows, not {rows:,}"] if run.rows != rows else []
    return TableRow(cells, notes=notes)


def outcome(run: ReaderRun) -> str:
    if run.seconds is None:
        return "failed" if run.status == "failed" else run.note
    return f"{duration(run.seconds)}, peak {size(run.peak_memory_bytes or 0)}"


def _speed(inspection: Inspection) -> float | None:
    return inspection.content_bytes and inspection.content_bytes / 1e6 / inspection.seconds


def _bytes(count: int) -> str:
    return size(count) if count >= 100_000 else f"{count / 1000:.1f} kB"


def _percent(share: float) -> str:
    return f"{share:.1%}" if share == 0 or share >= 0.001 else f"{100 * share:.2g}%"


def _share(count: int, cells: int) -> str:
    return f"{counted(count, 'cell')} ({_percent(count / cells)})"


def _describe_target(summary: FileSummary) -> str:
    text = f"{summary.target.name} ({summary.target.kind}"
    if summary.classes is None:
        return f"{text})"
    noun = ("class", "classes") if summary.target.kind == "nominal" else ("distinct value", "")
    return f"{text}, {counted(len(summary.classes), *noun)})"


def _class_balance(summary: FileSummary) -> list[str]:
    """Every class, or the largest. A numeric target that hardly repeats has none."""
    classes = list((summary.classes or {}).items())
    hidden = len(classes) - _MOST_CLASSES_SHOWN
    if hidden > 0:
        if summary.target.kind == "numeric" and summary.rows < 5 * len(classes):
            return []
        classes = sorted(classes, key=lambda item: -item[1])[:_MOST_CLASSES_SHOWN]
    largest = max((count for _, count in classes), default=0)
    if not largest:
        return []
    names = [printable(name) for name, _ in classes]
    names = [n if len(n) <= _LONGEST_LABEL else n[: _LONGEST_LABEL - 3] + "..." for n in names]
    name_width, count_width = max(map(len, names)), len(f"{largest:,}")
    lines = [
        f"{name:<{name_width}}  {count:>{count_width},} {count / summary.rows:>6.1%}  "
        + "▇" * math.ceil(_BAR_WIDTH * count / largest)
        for name, (_, count) in zip(names, classes)
    ]
    return lines + ([f"and {hidden:,} smaller"] if hidden > 0 else [])
