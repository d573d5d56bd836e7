"""LaTeX, to be included in a document that loads booktabs."""

from collections.abc import Sequence

from mlbench.report.content.model import Cell, Content, Paragraph, Table
from mlbench.wording import printable

# Brackets and stars are braced, because after `\\` or a rule they would be read as arguments.
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}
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
        "\0": "{}",  # keeps two hyphens from becoming a dash
    }
)


def escape(text: str) -> str:
    return printable(text).replace("--", "-\0-").translate(_ESCAPES)


def render_latex(content: Sequence[Content]) -> str:
    blocks = []
    for part in content:
        if isinstance(part, Table):
            caption = Paragraph([], part.caption)
            blocks += [_paragraph(caption), _tabular(part), _paragraph(part.notes())]
        elif isinstance(part, Paragraph):
            blocks.append(_paragraph(part))
    body = "\n\n\\medskip\n".join(filter(None, blocks))
    return f"% Needs \\usepackage{{booktabs}}\n{body}\n"


def _paragraph(paragraph: Paragraph) -> str:
    lines = [_bold(paragraph.heading)] if paragraph.heading else []
    lines += [f"{_mark(line.label)} {escape(line.text)}".lstrip() for line in paragraph.lines]
    return "\\noindent " + " \\\\\n".join(lines) if lines else ""


def _tabular(table: Table) -> str:
    aligns = "".join("r" if column.is_numeric else "l" for column in table.columns)
    lines = [f"\\noindent\\begin{{tabular}}{{{aligns}}}", r"\toprule", *_group_headings(table)]
    lines += [_line([escape(column.heading) for column in table.columns]), r"\midrule"]
    for group, rows in table.row_groups():
        lines += [_line([f"\\multicolumn{{{len(aligns)}}}{{l}}{{{_bold(group)}}}"])] * bool(group)
        lines += [_line([*map(_cell, row.cells)]) for row in rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _group_headings(table: Table) -> list[str]:
    cells, rules, start = [], [], 1
    for name, span in table.column_groups():
        cells += [f"\\multicolumn{{{span}}}{{c}}{{{escape(name)}}}"] if name else [""] * span
        rules += [f"\\cmidrule(lr){{{start}-{start + span - 1}}}"] if name else []
        start += span
    return [_line(cells), " ".join(rules)] if rules else []


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    return (_bold if cell.emphasis else escape)(cell.with_interval) + _mark(cell.marks)


def _bold(text: str) -> str:
    return f"\\textbf{{{escape(text)}}}"


def _mark(marks: str) -> str:
    return f"\\textsuperscript{{{escape(marks)}}}" if marks else ""
