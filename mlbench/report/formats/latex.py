"""LaTeX: each table as a captioned float that fits the `article` class's line, with booktabs."""

import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from string import digits

from mlbench.report.content.model import Cell, Column, Content, Table, TableRow
from mlbench.report.formats.fitting import pieces
from mlbench.wording import printable

# Brackets and stars are braced, because after `\\` or a rule they would be read as arguments.
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_GREEK += " upsilon phi chi psi omega"
_LAST_LATIN = "\u017f"
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {sign: f"$\\{name}$" for sign, name in zip("αβγδεζηθικλμνξπρστυφχψω", _GREEK.split())}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "×": r"$\times$",
        "±": r"$\pm$",
        "∞": r"$\infty$",
        "†": r"\dag{}",
        "–": "--",
        "\u200b": r"\allowbreak{}",
        "−": "$-$",
        "…": r"\dots{}",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "\0": "{}",  # keeps two hyphens from becoming a dash
    }
)


_LINE_POINTS, _GAP_POINTS, _LONGEST_TEXT_POINTS = 343, 5, 90
_MOST_LINES = 42  # on one page
_HEADING_LETTERS = 12
# Upper bounds on the widths of Computer Modern at 8 points. _points has the rest.
_POINTS = {
    letter: points
    for letters, points in [(".,:;'il", 2.4), (" ()-jftrs", 3.4), (digits, 4.3), ("mwMW%&<>—", 8.7)]
    for letter in letters
} | dict.fromkeys("×±", 6.7)
_BREAK = r" \\ "
_LONG_WORD = re.compile(r"\S{14,}")


def escape(text: str) -> str:
    return printable(text).replace("--", "-\0-").translate(_ESCAPES)


def needs_unicode(latex: str) -> bool:
    """Whether it has letters that pdfLaTeX cannot set."""
    return max(latex) > _LAST_LATIN


def render_latex(content: Sequence[Content]) -> str:
    floats = []
    for table in (part for part in content if isinstance(part, Table)):
        found = [
            page
            for piece in pieces(table, lambda piece: sum(_widths(piece)) <= _LINE_POINTS)
            for page in _pages(piece)
        ]
        caption = table.description or f"{table.caption}."
        floats += [_float(one, caption if one is found[0] else "Continued.") for one in found]
    return "% Needs \\usepackage{booktabs}\n" + "\n".join(floats)


def _pages(table: Table) -> list[Table]:
    pages, lines, widths = list[list[TableRow]](), 0, _widths(table)
    for row in table.rows:
        wrapped = (_cell_points(cell) / (w - _GAP_POINTS) for cell, w in zip(row.cells, widths))
        # Lines that wrap are ragged, so they are not full.
        height = max(1 if share <= 1.001 else math.ceil(1.3 * share) for share in wrapped)
        if not pages or lines + height > max(_MOST_LINES - len(table.footnotes), 10):
            pages.append([])
            lines = 0
        lines += height + (not pages[-1] or row.group != pages[-1][-1].group)
        pages[-1].append(row)
    found = [replace(table, rows=rows, footnotes=()) for rows in pages]
    return [*found[:-1], replace(found[-1], footnotes=table.footnotes)]


def _points(text: str, is_bold: bool = False) -> float:
    each = (_POINTS.get(letter, 6.7 if letter.isupper() else 4.5) for letter in printable(text))
    return sum(each) * (1.15 if is_bold else 1)


def _cell_points(cell: Cell) -> float:
    rest = cell.with_interval.removeprefix(cell.text) + cell.marks
    return _points(cell.text, bool(cell.emphasis)) + _points(rest)


def _widths(table: Table) -> list[float]:
    """Each column's, with its gap. Text that is longer than its share wraps."""
    widths = []
    for at, column in enumerate(table.columns):
        width = max(_cell_points(row.cells[at]) for row in table.rows)
        width = max([width, *map(_points, _heading_lines(column))])
        widths.append(
            _GAP_POINTS + (width if column.is_numeric else min(width, _LONGEST_TEXT_POINTS))
        )
    start = 0
    for name, span in table.column_groups():
        widths[start] += max(0, _points(name) + _GAP_POINTS - sum(widths[start : start + span]))
        start += span
    return widths


def _heading_lines(column: Column) -> list[str]:
    return textwrap.wrap(column.heading, _HEADING_LETTERS, break_on_hyphens=True)


def _float(table: Table, caption: str) -> str:
    lines = [r"\begin{table}[htbp]", r"\centering", f"\\caption{{{_breakable(caption)}}}"]
    lines += [r"\medskip\footnotesize", f"\\setlength{{\\tabcolsep}}{{{_GAP_POINTS / 2:g}pt}}"]
    lines += _tabular(table)
    if table.footnotes:
        notes = (f"{_mark(note.label)}{_breakable(note.text)}" for note in table.footnotes)
        lines.append(r"\par\smallskip\raggedright " + "\\par\n".join(notes))
    return "\n".join([*lines, r"\end{table}", ""])


def _tabular(table: Table) -> list[str]:
    widths = _widths(table)
    aligns = "".join("r" if column.is_numeric else "l" for column in table.columns)
    lines = [f"\\begin{{tabular}}{{@{{}}{aligns}@{{}}}}", r"\toprule", *_group_headings(table)]
    lines += [_line(list(map(_heading, table.columns))), r"\midrule"]
    for group, rows in table.row_groups():
        title = _boxed(group, sum(widths) - _GAP_POINTS, is_bold=True)
        lines += [_line([f"\\multicolumn{{{len(aligns)}}}{{@{{}}l}}{{{title}}}"])] * bool(group)
        lines += [_line([*map(_cell, row.cells, widths)]) for row in rows]
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _heading(column: Column) -> str:
    lines = list(map(escape, _heading_lines(column)))
    if len(lines) < 2:
        return "".join(lines)
    return f"\\shortstack[{'r' if column.is_numeric else 'l'}]{{{_BREAK.join(lines)}}}"


def _group_headings(table: Table) -> list[str]:
    cells, rules, start = [], [], 1
    for name, span in table.column_groups():
        cells += [f"\\multicolumn{{{span}}}{{c}}{{{escape(name)}}}"] if name else [""] * span
        rules += [f"\\cmidrule(lr){{{start}-{start + span - 1}}}"] if name else []
        start += span
    return [_line(cells), " ".join(rules)] if rules else []


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell, width: float) -> str:
    interval = escape(cell.with_interval.removeprefix(cell.text))
    return (
        _boxed(cell.text, width - _GAP_POINTS, bool(cell.emphasis)) + interval + _mark(cell.marks)
    )


def _boxed(text: str, width: float, is_bold: bool) -> str:
    """Text that is wider than `width` wraps."""
    is_long = _points(text, is_bold) > width + 1e-6
    shown = _breakable(text) if is_long else escape(text)
    shown = f"\\textbf{{{shown}}}" if is_bold else shown
    return f"\\parbox[t]{{{width:.0f}pt}}{{\\raggedright {shown}\\strut}}" if is_long else shown


def _breakable(text: str) -> str:
    """TeX cannot hyphenate a path or a class's name."""
    return escape(_LONG_WORD.sub(lambda word: "\u200b".join(textwrap.wrap(word[0], 7)), text))


def _mark(marks: str) -> str:
    return f"\\textsuperscript{{{escape(marks)}}}" if marks else ""
