"""Numbers as a table shows them: few characters, and no more digits than mean something."""

from collections.abc import Callable
from typing import Any

from mlbench.report.content.model import Cell
from mlbench.results.analysis.ratios import Ratio
from mlbench.results.record import CaseResult

TIE = "tie"


def significant(value: float, digits: int) -> str:
    """Without an exponent, and with every digit before the point."""
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:.{max(0, digits - 1 - exponent)}f}"


def duration(seconds: float) -> str:
    """In five characters, up to 9999s."""
    if seconds >= 0.9995:
        return f"{significant(seconds, 3)}s"
    milliseconds = seconds * 1e3
    decimals = (milliseconds < 9.95) + (milliseconds < 0.995)
    return f"{milliseconds:.{decimals}f}ms".removeprefix("0")


def p_value(value: float) -> str:
    return "< .001" if value < 0.001 else f"{value:.3f}".removeprefix("0")


def score(case: CaseResult) -> str:
    return "" if case.shown_score is None else case.metric_entry.format(case.shown_score)


def like_score(value: float, case: CaseResult) -> str:
    """A difference, with as many decimals as the case's score has."""
    if "e" in (shown := score(case)):
        return f"{value:.2g}"
    size = f"{abs(value):,.{len(shown.partition('.')[2])}f}".removeprefix("0") or "0"
    return "-" * bool(value < 0 and size.strip("0.")) + size


def factor(value: float) -> str:
    return significant(value, 2 if value >= 0.0995 else 1)


def number_cell(value: float | None, show: Callable[[Any], str] = "{:.2f}".format) -> Cell:
    return Cell() if value is None else Cell(show(value), value)


def speedup_cell(ratio: Ratio | None, with_interval: bool = True) -> Cell:
    if ratio is None:
        return Cell()
    text = TIE if ratio.is_unclear else f"{factor(ratio.value)}×"
    text = "<.01×" if ratio.value < 0.0095 and not ratio.is_unclear else text
    if not (with_interval and ratio.interval):
        return Cell(text, ratio.value)
    low, high = ratio.interval
    ends = factor(low) if low >= 0.0095 else "0", factor(high) if high < 1e5 else "∞"
    return Cell(text, ratio.value, "–".join(ends))


def size(count: int) -> str:
    if count >= 999.5e6:
        return f"{significant(count / 1e9, 3)} GB"
    return f"{count / 1e6:.{0 if count >= 1e7 else 1}f} MB"
