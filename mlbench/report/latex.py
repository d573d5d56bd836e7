"""The table as LaTeX, to be included in a document that loads booktabs."""

from mlbench.report import figures, prose
from mlbench.report.advice import advice
from mlbench.report.details import listings
from mlbench.report.sheet import Entry, Sheet
from mlbench.report.summaries import summaries
from mlbench.results.analysis.speedup import Speedup
from mlbench.results.record import Result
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


def render_latex(result: Result, with_details: bool = False) -> str:
    sheet = Sheet(result)
    paragraphs = [_sentences(prose.introduction(result)), _main_table(sheet)]
    paragraphs.append(_sentences(sheet.captions()))
    for listing in listings(result) if with_details else []:
        lines = [[c.experiment, c.setting_of or c.label, *texts] for c, texts in listing.lines]
        headings = ["experiment", "algorithm", *listing.headings]
        paragraphs.append(_plain_table(headings, f"<<{listing.aligns}", lines))
    notes = [f"{_mark(mark)} {escape(note)}" for mark, note in prose.footnotes(result, sheet)]
    paragraphs += [_stacked(notes), _sentences(prose.conclusions(result, sheet))]
    for summary in summaries(result):
        paragraphs.append(_stacked([_bold(summary.title)]))
        paragraphs.append(_plain_table(summary.headings, summary.aligns, summary.lines))
    for heading, sentences in advice(result):
        paragraphs.append(_stacked([_bold(heading), *map(escape, sentences)]))
    body = "\n\n\\medskip\n".join(filter(None, paragraphs))
    return f"% Needs \\usepackage{{booktabs}}\n{body}\n"


def _bold(text: str) -> str:
    return f"\\textbf{{{escape(text)}}}"


def _mark(marks: str) -> str:
    return f"\\textsuperscript{{{escape(marks)}}}" if marks else ""


def _stacked(lines: list[str]) -> str:
    return "\\noindent " + " \\\\\n".join(lines) if lines else ""


def _sentences(sentences: list[str]) -> str:
    return _stacked([escape(sentence) for sentence in sentences])


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _banner(text: str, width: int) -> str:
    return _line([f"\\multicolumn{{{width}}}{{l}}{{{_bold(text)}}}"])


def _tabular(aligns: str, head: list[str], body: list[str]) -> str:
    columns = aligns.replace("<", "l").replace(">", "r")
    begin = f"\\noindent\\begin{{tabular}}{{{columns}}}"
    return "\n".join(
        [begin, r"\toprule", *head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    )


def _plain_table(headings: list[str], aligns: str, lines: list[list[str]]) -> str:
    body = [
        _banner(line[0], len(aligns)) if len(line) == 1 else _line([*map(escape, line)])
        for line in lines
    ]
    return _tabular(aligns, [_line([*map(escape, headings)])], body)


def _main_table(sheet: Sheet) -> str:
    columns = sheet.columns + sheet.published_columns
    groups = [(name, [*sheet.phases, sheet.score_heading]) for name in columns]
    groups.append(("speed-up", [*sheet.phases, "against"]))
    span = len(sheet.phases) + 1
    width = 1 + span * len(groups)
    head = [
        _line(["", *(f"\\multicolumn{{{span}}}{{c}}{{{escape(name)}}}" for name, _ in groups)]),
        " ".join(f"\\cmidrule(lr){{{at}-{at + span - 1}}}" for at in range(2, width, span)),
        _line(["algorithm", *(escape(name) for _, names in groups for name in names)]),
    ]
    body = []
    for block in sheet.blocks:
        body.append(_banner(block.title, width))
        for row in block.rows:
            triples = [_entry(row.entries.get(name, Entry())) for name in columns]
            triples.append(_speedup(row.speedup))
            cells = [cell for triple in triples for cell in sheet.shown(triple)]
            body.append(_line([escape(row.label), *cells]))
    return _tabular(f"<{'>' * (width - 2)}<", head, body)


def _entry(entry: Entry) -> list[str]:
    score = entry.trouble or f"{entry.score} {entry.margin}".strip()
    return [escape(entry.fit), escape(entry.predict), escape(score) + _mark(entry.marks)]


def _speedup(speedup: Speedup | None) -> list[str]:
    return [escape(text) for text in figures.speedup_cells(speedup)]
