"""The geometry of the page's charts: series of figures to places in a small SVG."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

# Okabe and Ito's colours, which most colour-blind readers can tell apart, then three more.
PALETTE = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7a5195",
    "#8c6d31",
    "#777777",
)
WIDTH, HEIGHT = 460, 320
LEFT, RIGHT, TOP, BOTTOM = 68, 440, 16, 272

_MOST_TICKS = 6
_PADDING = 0.06

Point = tuple[float, float]


@dataclass(frozen=True)
class Series:
    """`spans` are intervals along x, as (low, high, y). `badge` is written on a lone point."""

    name: str
    points: list[Point]
    colour: str
    is_dashed: bool = False
    badge: str = ""
    spans: list[tuple[float, float, float]] = field(default_factory=list)


class Axis:
    """Maps `values` to the pixels from `start` to `end`."""

    def __init__(
        self, values: list[float], start: int, end: int, is_log: bool, show: Callable[[float], str]
    ) -> None:
        self._start, self._end = start, end
        self._warp: Callable[[float], float] = _logarithm if is_log else float
        low, high = self._warp(min(values)), self._warp(max(values))
        padding = _PADDING * (high - low) or (0.3 if is_log else 0.1 * abs(low) or 0.01)
        self._low, self._high = low - padding, high + padding
        ticks = self._round_numbers(is_log)
        self.ticks = [(self.place(tick), show(tick)) for tick in ticks]

    def place(self, value: float) -> float:
        share = (self._warp(value) - self._low) / (self._high - self._low)
        return round(self._start + share * (self._end - self._start), 1)

    def _round_numbers(self, is_log: bool) -> list[float]:
        if not is_log:
            return _even_steps(self._low, self._high)
        powers = range(max(math.floor(self._low), -307), min(math.ceil(self._high), 307) + 1)
        for digits in ((1, 2, 5), (1, 3), (1,)):
            ticks = [digit * 10.0**power for power in powers for digit in digits]
            ticks = [tick for tick in ticks if self._low <= math.log10(tick) <= self._high]
            if len(ticks) <= _MOST_TICKS:
                break
        if len(ticks) < 2:
            return _even_steps(10**self._low, 10**self._high)
        return ticks[:: math.ceil(len(ticks) / _MOST_TICKS)]


def _logarithm(value: float) -> float:
    return math.log10(max(value, 1e-12))


def _even_steps(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
    step = next(n * unit for n in (1, 2, 5, 10, 20) if high - low < _MOST_TICKS * n * unit)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


class Chart:
    """`stairs` is a line under the series. The x axis is always logarithmic."""

    def __init__(
        self,
        title: str,
        series: list[Series],
        x: tuple[str, Callable[[float], str]],
        y: tuple[str, Callable[[float], str]],
        is_y_log: bool = True,
        stairs: list[Point] | None = None,
    ) -> None:
        self.title, self.series, self.x_label, self.y_label = title, series, x[0], y[0]
        xs = [x for one in series for x, _ in one.points]
        xs += [end for one in series for span in one.spans for end in span[:2]]
        self.x = Axis(xs, LEFT, RIGHT, True, x[1])
        self.y = Axis([y for one in series for _, y in one.points], BOTTOM, TOP, is_y_log, y[1])
        steps = itertools.pairwise(stairs or [])
        self.stairs = self.path([p for a, b in steps for p in (a, (b[0], a[1]), b)])

    def path(self, points: list[Point]) -> str:
        return " ".join(f"{self.x.place(x)},{self.y.place(y)}" for x, y in points)
