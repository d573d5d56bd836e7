"""Numbers as a table shows them: few characters, and no more digits than mean something."""

from mlbench.metrics.registry import BY_LOSS_NAME
from mlbench.results.analysis.ratios import Ratio
from mlbench.results.analysis.speedup import Speedup
from mlbench.results.record import CaseResult

UNCLEAR = "unclear"
METRIC_NAMES = {name: metric.title for name, metric in BY_LOSS_NAME.items()}


def significant(value: float, digits: int) -> str:
    """Without an exponent, and with every digit before the point."""
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:.{max(0, digits - 1 - exponent)}f}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{min(significant(seconds * 1e3, 3), f'{seconds * 1e3:.2f}', key=len)}ms"
    return f"{significant(seconds, 3)}s"


def share(value: float) -> str:
    return f"{value:.4f}".removeprefix("0")


def objective(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e9 else f"{value:.6g}"


def score(case: CaseResult) -> str:
    if case.shown_score is None:
        return ""
    return (objective if case.task == "cluster" else share)(case.shown_score)


def factor(value: float) -> str:
    return significant(value, 2 if value >= 0.0995 else 1)


def speedup(ratio: Ratio | None) -> str:
    if ratio is None:
        return ""
    if ratio.is_unclear:
        return UNCLEAR
    return f"{factor(ratio.value)}×" if ratio.value >= 0.0095 else "<0.01×"


def interval(ratio: Ratio | None) -> str:
    if ratio is None or ratio.interval is None or ratio.is_unclear or ratio.value < 0.0095:
        return ""
    low, high = ratio.interval
    return f"{factor(low) if low >= 0.0095 else 0}–{factor(high) if high < 1e5 else '∞'}"


def bracketed(ratio: Ratio | None) -> str:
    return f"({text})" if (text := interval(ratio)) else ""


def in_place_of_ratios(found: Speedup) -> str:
    if found.at_least is not None:
        return f"> {factor(found.at_least)}× in all"
    return "busy" if found.busy else ""


def speedup_cells(found: Speedup | None) -> list[str]:
    """For fit, for predict, and what they are against."""
    if found is None:
        return ["", "", ""]
    if text := in_place_of_ratios(found):
        return [text, "", found.against]
    ratios = [
        f"{speedup(ratio)} {bracketed(ratio)}".strip() for ratio in (found.fit, found.predict)
    ]
    return [*ratios, found.against]


def size(count: int) -> str:
    if count >= 999.5e6:
        return f"{significant(count / 1e9, 3)} GB"
    return f"{count / 1e6:.{0 if count >= 1e7 else 1}f} MB"
