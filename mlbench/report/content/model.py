"""The types of content. Their text is plain: escaping it is each format's job."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from mlbench.results.record import CaseResult, DatasetRecord

# What a part is for. The page opens with the verdict and the lead, and folds details away.
Role = Literal["verdict", "lead", "body", "note", "facts", "code", "detail"]


@dataclass(frozen=True)
class Cell:
    """`value` is the unrounded figure that `text` shows, and `marks` is a footnote's number.

    `interval` is a range, or starts with ±.
    """

    text: str = ""
    value: float | None = None
    interval: str = ""
    marks: str = ""
    emphasis: Literal["strong", "best", "alarm"] | None = None

    @property
    def with_interval(self) -> str:
        if self.interval.startswith("±"):
            return self.text + self.interval
        return f"{self.text} ({self.interval})" if self.interval else self.text


@dataclass(frozen=True)
class Column:
    """`heading` stands under `group`. `title` serves for both where headings have one level.

    A table that is too wide is split between `part`s. Columns of no part are in every piece.
    """

    heading: str
    is_numeric: bool = False
    group: str = ""
    title: str = ""
    part: str = ""

    @property
    def name(self) -> str:
        return self.title or f"{self.group} {self.heading}".strip()


def columns(*headings: str, numeric: bool = False) -> list[Column]:
    return [Column(heading, numeric) for heading in headings]


@dataclass(frozen=True)
class TableRow:
    cells: list[Cell]
    group: str = ""
    notes: Sequence[str] = ()  # only a terminal shows them


@dataclass(frozen=True)
class Sentence:
    """`label` is a footnote's mark, or the name of a fact."""

    text: str
    label: str = ""
    is_alarm: bool = False


@dataclass(frozen=True)
class Table:
    """`description` is a caption for where the table stands alone, as in a paper."""

    columns: list[Column]
    rows: list[TableRow]
    caption: str = ""
    role: Role = "body"
    footnotes: Sequence[Sentence] = ()
    description: str = ""

    def row_groups(self) -> list[tuple[str, list[TableRow]]]:
        return [(name, [*rows]) for name, rows in itertools.groupby(self.rows, lambda r: r.group)]

    def column_groups(self) -> list[tuple[str, int]]:
        """Each upper heading, and how many columns it spans."""
        groups = itertools.groupby(column.group for column in self.columns)
        return [(name, len([*members])) for name, members in groups]


@dataclass(frozen=True)
class Paragraph:
    lines: list[Sentence]
    heading: str = ""
    role: Role = "body"

    @classmethod
    def of(cls, lines: Iterable[str], heading: str = "", role: Role = "body") -> Paragraph:
        return cls([Sentence(line) for line in lines], heading, role)


@dataclass(frozen=True)
class ChartAxis:
    label: str
    format: Callable[[float], str] = "{:,g}".format
    is_log: bool = True


@dataclass(frozen=True)
class Series:
    """`colour` is a place in the palette. With an `end_marker`, only the last point is marked.
    The points of a `scatter` are not joined."""

    name: str
    points: Sequence[tuple[float, float]]
    colour: int
    is_dashed: bool = False
    end_marker: str = ""
    is_scatter: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    x: ChartAxis
    y: ChartAxis
    series: list[Series]


@dataclass(frozen=True)
class Dot:
    row: int
    series: str
    value: float
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class DotPlot:
    """A named line for each of `rows`, on which every series may have a dot."""

    title: str
    x: ChartAxis
    rows: list[str]
    series: list[str]
    dots: list[Dot]


@dataclass(frozen=True)
class RankDiagram:
    """Names with their mean ranks, best first. A bar joins each stretch that is `alike`."""

    title: str
    ranks: list[tuple[str, float]]
    alike: list[range]


@dataclass(frozen=True)
class RegionMaps:
    """Each model's decision regions on 2-D data."""

    cases: list[CaseResult]
    datasets: list[DatasetRecord]
    title: str = ""


Panel = Chart | DotPlot | RankDiagram | RegionMaps


@dataclass(frozen=True)
class Figure:
    heading: str
    caption: str
    panels: Sequence[Panel]
    role: Role = "body"


Content = Paragraph | Table | Figure
