"""The table as GitHub-flavoured Markdown."""

import re

from mlbench.report import figures, prose
from mlbench.report.advice import advice
from mlbench.report.details import Listing, listings
from mlbench.report.sheet import Entry, Sheet
from mlbench.report.summaries import Summary, summaries
from mlbench.results.record import Result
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


def render_markdown(result: Result, with_details: bool = False) -> str:
    sheet = Sheet(result)
    paragraphs = [
        "  \n".join(map(escape, prose.introduction(result))),
        _main_table(sheet),
        "  \n".join(map(escape, sheet.captions())),
        *map(_listed, listings(result) if with_details else []),
        "  \n".join(f"{_mark(m)} {escape(note)}" for m, note in prose.footnotes(result, sheet)),
        "  \n".join(map(escape, prose.conclusions(result, sheet))),
        *map(_summary, summaries(result)),
        *(
            "  \n".join([f"**{escape(title)}**", *map(escape, lines)])
            for title, lines in advice(result)
        ),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _table(headings: list[str], aligns: str, rows: list[list[str]]) -> str:
    rule = [{"<": ":--", ">": "--:"}[align] for align in aligns]
    padded = [row + [""] * (len(headings) - len(row)) for row in [headings, rule, *rows]]
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _main_table(sheet: Sheet) -> str:
    columns = sheet.columns + sheet.published_columns
    headings = [f"{escape(name)} {h}" for name in columns for h in (*sheet.phases, sheet.metric)]
    rows = []
    for block in sheet.blocks:
        rows.append([f"**{escape(block.title)}**"])
        for row in block.rows:
            triples = [_entry(row.entries.get(name, Entry())) for name in columns]
            triples.append([*map(escape, figures.speedup_cells(row.speedup))])
            rows.append(
                [escape(row.label), *(c for triple in triples for c in sheet.shown(triple))]
            )
    headings = ["algorithm", *headings, *(f"{phase} speed-up" for phase in sheet.phases), "against"]
    return _table(headings, f"<{'>' * (len(headings) - 2)}<", rows)


def _listed(listing: Listing) -> str:
    rows = [
        [escape(text) for text in [case.experiment, case.setting_of or case.label, *texts]]
        for case, texts in listing.lines
    ]
    return _table(["experiment", "algorithm", *listing.headings], f"<<{listing.aligns}", rows)


def _summary(summary: Summary) -> str:
    rows = [
        [f"**{escape(line[0])}**"] if len(line) == 1 else [*map(escape, line)]
        for line in summary.lines
    ]
    return f"**{escape(summary.title)}**\n\n{_table(summary.headings, summary.aligns, rows)}"


def _mark(marks: str) -> str:
    return f"<sup>{escape(marks)}</sup>" if marks else ""


def _entry(entry: Entry) -> list[str]:
    if entry.trouble:
        return [entry.trouble + _mark(entry.marks), "", ""]
    return [entry.fit, entry.predict, f"{entry.score} {entry.margin}".strip() + _mark(entry.marks)]
