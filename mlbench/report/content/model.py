"""The types of content. Their text is plain: escaping it is each format's job."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mlbench.results.record import CaseResult, DatasetRecord

# What a part is for. The page opens with the verdict and folds details away.
Role = Literal["introduction", "verdict", "body", "note", "facts", "code", "detail"]


@dataclass(frozen=True)
class Cell:
    """`value` is the unrounded figure that `text` shows, and `marks` point to footnotes.

    `interval` is a range, or starts with ±. `aside` is shown only where there is room to spare.
    """

    text: str = ""
    value: float | None = None
    interval: str = ""
    marks: str = ""
    aside: str = ""
    emphasis: Literal["strong", "alarm"] | None = None

    @property
    def with_interval(self) -> str:
        if self.interval.startswith("±"):
            return f"{self.text} {self.interval}"
        return f"{self.text} ({self.interval})" if self.interval else self.text


@dataclass(frozen=True)
class Column:
    """`heading` stands under `group`. `title` serves for both where headings have one level."""

    heading: str
    is_numeric: bool = False
    group: str = ""
    title: str = ""

    @property
    def name(self) -> str:
        return self.title or f"{self.group} {self.heading}".strip()


def columns(*headings: str, numeric: bool = False) -> list[Column]:
    return [Column(heading, numeric) for heading in headings]


@dataclass(frozen=True)
class TableRow:
    cells: list[Cell]
    group: str = ""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Table:
    """The same figures may also be given in other arrangements.

    `flat` has a case a row, so that it can be sorted. `narrow` lists what a terminal may show
    instead, widest first, each as one or more tables.
    """

    columns: list[Column]
    rows: list[TableRow]
    caption: str = ""
    role: Role = "body"
    flat: "Table | None" = None
    narrow: Sequence[Sequence["Table"]] = ()

    def row_groups(self) -> list[tuple[str, list[TableRow]]]:
        return [(name, [*rows]) for name, rows in itertools.groupby(self.rows, lambda r: r.group)]

    def column_groups(self) -> list[tuple[str, int]]:
        """Each upper heading, and how many columns it spans."""
        groups = itertools.groupby(column.group for column in self.columns)
        return [(name, len([*members])) for name, members in groups]

    def notes(self) -> "Paragraph":
        """The rows' notes, for a format that cannot put them under their rows."""
        notes = (f"{r.group}, {r.cells[0].text}: {note}." for r in self.rows for note in r.notes)
        return Paragraph.of(notes, role="note")


@dataclass(frozen=True)
class Sentence:
    """`label` is a footnote's mark, or the name of a fact."""

    text: str
    label: str = ""
    is_alarm: bool = False


@dataclass(frozen=True)
class Paragraph:
    lines: list[Sentence]
    heading: str = ""
    role: Role = "body"

    @classmethod
    def of(cls, lines: Iterable[str], heading: str = "", role: Role = "body") -> "Paragraph":
        return cls([Sentence(line) for line in lines], heading, role)


@dataclass(frozen=True)
class ChartAxis:
    label: str
    format: Callable[[float], str] = "{:,g}".format
    is_log: bool = True


@dataclass(frozen=True)
class Series:
    """`colour` is a place in the palette. `badge` is written on a lone point, and `span` is that
    point's range along x. With an `end_marker`, only the last point is marked."""

    name: str
    points: Sequence[tuple[float, float]]
    colour: int
    is_dashed: bool = False
    badge: str = ""
    span: tuple[float, float] | None = None
    end_marker: str = ""


@dataclass(frozen=True)
class Chart:
    """`stairs` is a stepped line under the series."""

    title: str
    x: ChartAxis
    y: ChartAxis
    series: list[Series]
    stairs: list[tuple[float, float]] = field(default_factory=list)


@dataclass(frozen=True)
class RegionMaps:
    """Each model's decision regions on 2-D data."""

    cases: list[CaseResult]
    datasets: list[DatasetRecord]


@dataclass(frozen=True)
class Figure:
    heading: str
    caption: str
    panels: Sequence[Chart | RegionMaps]
    role: Role = "body"


Content = Paragraph | Table | Figure
