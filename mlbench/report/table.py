"""The terminal table, in the first layout that fits the page."""

import itertools
import textwrap

from rich.text import Text

from mlbench.report import layouts, prose
from mlbench.report.advice import advice
from mlbench.report.details import Listing, listings
from mlbench.report.grid import Banner, Cell, Grid
from mlbench.report.sheet import Sheet
from mlbench.report.summaries import Summary, summaries
from mlbench.results.record import Result
from mlbench.wording import printable

_WIDTH_BEFORE_LIST = 48


def render_table(result: Result, page: int, with_details: bool = False) -> Text:
    sheet = Sheet(result)
    paragraphs = [_wrapped(prose.introduction(result), page)]
    if sheet.blocks:
        paragraphs += [grid.render(page) for grid in _grids(sheet, page)]
    if with_details:
        paragraphs += [_listed(listing, page).render(page) for listing in listings(result)]
    notes = [f"{mark} {note}" for mark, note in prose.footnotes(result, sheet)]
    paragraphs += [_wrapped(notes, page), _wrapped(prose.conclusions(result, sheet), page)]
    for summary in summaries(result):
        paragraphs.append(
            [*_wrapped([summary.title], page, "bold"), *_summary(summary).render(page)]
        )
    for heading, sentences in advice(result):
        paragraphs.append([*_wrapped([heading], page, "bold"), *_wrapped(sentences, page)])
    return Text("\n\n").join(Text("\n").join(lines) for lines in paragraphs if lines)


def _grids(sheet: Sheet, page: int) -> list[Grid]:
    measured, published = sheet.columns, sheet.published_columns
    choices: list[tuple[list[str], list[Grid]]] = [(measured + published, [])]
    if published:
        choices.append((measured, [layouts.plain(sheet, published)]))
    for columns, below in choices:
        for grid in (layouts.wide(sheet, columns), layouts.compact(sheet, columns, True)):
            if grid.fits(page, whole_labels=True):
                return [grid, *below]
        if (grid := layouts.compact(sheet, columns, False)).fits(page):
            return [grid, *below]
    return [layouts.stacked(sheet, measured + published)]


def _listed(listing: Listing, page: int) -> Grid:
    """The last column is a list, which runs on over further lines."""

    def cells(label: str, texts: list[str], style: str = "") -> list[Cell]:
        aligned = zip([label, *texts], f"<{listing.aligns}")
        return [Cell(text, 1, align, style) for text, align in aligned]

    grid = Grid([0] + [2] * len(listing.headings))
    grid.lines.append(cells("", listing.headings, "bold"))
    for experiment, lines in itertools.groupby(listing.lines, lambda line: line[0].experiment):
        grid.lines.append(Banner(Cell(experiment, style="bold")))
        for case, (*figures, items) in lines:
            first, *rest = _packed(items.split(", "), page - _WIDTH_BEFORE_LIST)
            grid.lines.append(cells(f" {case.setting_of or case.label}", [*figures, first]))
            grid.lines += [cells("", [""] * len(figures) + [more]) for more in rest]
    return grid


def _summary(summary: Summary) -> Grid:
    def cells(texts: list[str], style: str = "") -> list[Cell]:
        aligned = zip([f" {texts[0]}", *texts[1:]], summary.aligns)
        return [Cell(text, 1, align, style) for text, align in aligned]

    grid = Grid([0] + [2] * (len(summary.headings) - 1))
    grid.lines.append(cells(summary.headings, "bold"))
    for line in summary.lines:
        grid.lines.append(Banner(Cell(line[0], align="<")) if len(line) == 1 else cells(line))
    return grid


def _packed(items: list[str], width: int) -> list[str]:
    lines = items[:1]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 2 <= width:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return lines


def _wrapped(sentences: list[str], page: int, style: str = "") -> list[Text]:
    wrapper = textwrap.TextWrapper(
        max(page, 20), subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
    )
    return [
        Text(line, style="bold red" if sentence.startswith(prose.DISAGREEMENT) else style)
        for sentence in sentences
        for line in wrapper.wrap(printable(sentence))
    ]
