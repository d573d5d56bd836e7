"""What `mlbench load` prints: a file's description, and the readers' race."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from mlbench.data.describe.inspection import Inspection
from mlbench.data.describe.summary import FileSummary as Summary
from mlbench.report.figures import duration, factor, size
from mlbench.results.readers import ReaderRun as Lap
from mlbench.wording import counted, printable

_FORMAT_NAMES = {"parquet": "Parquet", "mlb": ".mlb", "named": "named dataset"}
_MOST_CLASSES_SHOWN = 20
_LONGEST_LABEL = 30
_BAR_WIDTH = 20
_INDENT = 13


def as_record(inspection: Inspection, laps: Sequence[Lap]) -> dict[str, Any]:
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
    if laps:
        record["readers"] = [{k: v for k, v in asdict(lap).items() if k != "trace"} for lap in laps]
    return record


def render_summary(inspection: Inspection) -> str:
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
    lines = [printable(inspection.file)]
    lines += [_fact(name, text) for name, text in facts.items() if text]
    lines += _class_balance(summary)
    lines += [_fact("Note", printable(note)) for note in summary.notes]
    read = f"in {duration(inspection.seconds)}"
    if inspection.content_bytes:
        read = f"{_bytes(inspection.content_bytes)} {read}, {_speed(inspection):,.1f} MB/s"
    lines += [_fact("Read", read), _fact("Peak memory", size(inspection.peak_memory_bytes))]
    return "\n".join(lines)


def render_race(laps: Sequence[Lap], inspection: Inspection, width: int) -> str:
    """The first lap is mlbench's, which the others are measured against."""
    lines = [f"{'Reader':<14}{'Time':>9}{'MB/s':>9}{'Peak memory':>13}{'Time ÷ mlbench':>16}"]
    for lap in laps:
        if lap.seconds is None:
            note = printable(f"failed: {lap.note}" if lap.status == "failed" else lap.note)
            lines += textwrap.wrap(
                note, width, initial_indent=f"{lap.reader:<14}", subsequent_indent=" " * 14
            )
            continue
        speed = (inspection.content_bytes or 0) / 1e6 / lap.seconds
        ratio = f"{factor(lap.seconds / laps[0].seconds)}×" if laps[0].seconds else ""
        memory = size(lap.peak_memory_bytes or 0)
        lines += [
            f"{lap.reader:<14}{duration(lap.seconds):>9}{speed:>9,.1f}{memory:>13}{ratio:>16}"
        ]
        if lap.rows != inspection.summary.rows:
            lines += [f"{'':<14}but it found {lap.rows:,} rows, not {inspection.summary.rows:,}"]
    lines += ["Each loads the whole file. Memory is above the process's level before the read."]
    return "\n".join(lines)


def _fact(name: str, text: str) -> str:
    return f"  {name:<{_INDENT}}{text}"


def _speed(inspection: Inspection) -> float | None:
    return inspection.content_bytes and inspection.content_bytes / 1e6 / inspection.seconds


def _bytes(count: int) -> str:
    return size(count) if count >= 100_000 else f"{count / 1000:.1f} kB"


def _percent(share: float) -> str:
    return f"{share:.1%}" if share == 0 or share >= 0.001 else f"{100 * share:.2g}%"


def _share(count: int, cells: int) -> str:
    return f"{counted(count, 'cell')} ({_percent(count / cells)})"


def _describe_target(summary: Summary) -> str:
    text = f"{printable(summary.target.name)} ({summary.target.kind}"
    if summary.classes is None:
        return f"{text})"
    noun = ("class", "classes") if summary.target.kind == "nominal" else ("distinct value", "")
    return f"{text}, {counted(len(summary.classes), *noun)})"


def _class_balance(summary: Summary) -> list[str]:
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
    lines += [f"and {hidden:,} smaller"] if hidden > 0 else []
    return [_fact("", line.rstrip()) for line in lines]
