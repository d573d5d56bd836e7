"""GitHub-flavoured Markdown."""

import re
from collections.abc import Sequence

from mlbench.report.content.model import Cell, Content, Paragraph, Table
from mlbench.wording import printable

# An underscore inside a word is no emphasis. What starts a line could start a list or a heading.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]")
_AUTOLINK = re.compile(r"(?<=www)\.|:(?=//)", re.IGNORECASE)
# GitHub finds mentions, references and emoji after unescaping. A zero-width space stops it.
_SHORTHAND = re.compile(r"@(?=\w)|#(?=\d)|:(?=[\w+\\-]+:)")
_ORDINAL = re.compile(r"^(\d+)([.)] )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", printable(text).strip())
    escaped = _AUTOLINK.sub(r"\\\g<0>", _ORDINAL.sub(r"\1\\\2", escaped))
    return _SHORTHAND.sub(r"\g<0>&#8203;", escaped.translate(_ENTITIES))


def render_markdown(content: Sequence[Content]) -> str:
    blocks = []
    for part in content:
        if isinstance(part, Table):
            blocks += [_bold(part.caption), _table(part), _paragraph(Paragraph([*part.footnotes]))]
        elif isinstance(part, Paragraph):
            blocks.append(_paragraph(part))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _paragraph(paragraph: Paragraph) -> str:
    lines = [f"{_mark(line.label)} {escape(line.text)}".lstrip() for line in paragraph.lines]
    return "  \n".join(filter(None, [_bold(paragraph.heading), *lines]))


def _table(table: Table) -> str:
    lines = [[escape(column.name) for column in table.columns]]
    lines.append(["--:" if column.is_numeric else ":--" for column in table.columns])
    for group, rows in table.row_groups():
        lines += [[_bold(group), *[""] * (len(table.columns) - 1)]] if group else []
        lines += [[*map(_cell, row.cells)] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(cell: Cell) -> str:
    return (_bold if cell.emphasis else escape)(cell.with_interval) + _mark(cell.marks)


def _bold(text: str) -> str:
    return f"**{escape(text)}**" if text else ""


def _mark(marks: str) -> str:
    return f"<sup>{escape(marks)}</sup>" if marks else ""
