"""The result as one web page that needs no other file and no network."""

import base64
import io
import shlex
from dataclasses import dataclass
from typing import Any

import jinja2
import yaml
from markupsafe import Markup

from mlbench.report import charts, figures, page_charts, prose
from mlbench.report.advice import advice
from mlbench.report.details import listings
from mlbench.report.sheet import Entry, Sheet
from mlbench.report.summaries import Summary, summaries
from mlbench.results.analysis.timing import Phase, median_time, times
from mlbench.results.record import Commit, Result
from mlbench.wording import counted, printable


@dataclass(frozen=True)
class Cell:
    """`key` is the number that it sorts by. `aside` goes under it in small type."""

    text: str = ""
    key: float | None = None
    aside: str = ""
    marks: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    aligns: str
    rows: list[list[Cell]]


def _as_text(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def render_page(result: Result) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mlbench.report"),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sheet = Sheet(result)
    config = result.config.model_dump(mode="json", exclude_defaults=True)
    page = templates.get_template("page.html").render(
        name=result.config.name or "run",
        started=result.started,
        introduction=prose.introduction(result),
        advice=advice(result),
        main=_main_table(sheet),
        footnotes=prose.footnotes(result, sheet),
        conclusions=sheet.captions() + prose.conclusions(result, sheet),
        summaries=[_summary_table(summary) for summary in summaries(result)],
        details=_detail_tables(result),
        frontiers=page_charts.frontiers(result),
        scaling=page_charts.scaling_curves(result),
        traces=page_charts.traces(result),
        regions=_regions(result),
        command=shlex.join(result.command),
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True).splitlines(),
        environment=_environment(result),
        frame=charts,
    )
    # References keep the page whole in whatever encoding a shell redirects it.
    return page.encode("ascii", "xmlcharrefreplace").decode() + "\n"


def _main_table(sheet: Sheet) -> Table:
    rows = []
    for block in sheet.blocks:
        for row in block.rows:
            for entry in row.entries.values():
                names = [Cell(row.label), Cell(entry.library)]
                rows.append([*names, *_figures(entry, sheet), Cell(block.title)])
    headings = ["algorithm", "library", sheet.metric, *sheet.phases]
    headings += [*(f"{phase} speed-up" for phase in sheet.phases), "against", "experiment"]
    return Table("", headings, f"<<{'>' * (len(headings) - 4)}<<", rows)


def _figures(entry: Entry, sheet: Sheet) -> list[Cell]:
    key = entry.case.shown_score if entry.case and entry.case.measured else None
    cells = [Cell(entry.trouble or entry.score, key, entry.margin, entry.marks)]
    cells += [_time(entry, "fit"), _time(entry, "predict")][: len(sheet.phases)]
    found = entry.speedup
    for ratio in [found and found.fit, found and found.predict][: len(sheet.phases)]:
        ratio = ratio or None
        cells.append(
            Cell(figures.speedup(ratio), ratio.value if ratio else None, figures.interval(ratio))
        )
    if found and (text := figures.in_place_of_ratios(found)):
        cells[-len(sheet.phases)] = Cell(text, found.at_least)
    return [*cells, Cell(found.against if found else "")]


def _time(entry: Entry, phase: Phase) -> Cell:
    text = getattr(entry, phase)
    if entry.case is None:
        return Cell(text)
    seconds = times(entry.case, phase)
    ends = [figures.duration(end(seconds)) for end in (min, max) if len(seconds) > 1]
    return Cell(text, median_time(entry.case, phase), "–".join(ends))


def _read_back(text: str) -> Cell:
    """A figure that is already text, with the number that it shows."""
    number = text.split("×")[0].split("–")[0].replace(",", "")
    for unit, size in (("ms", 1e-3), ("s", 1), (" MB", 1e6), (" GB", 1e9), ("", 1)):
        if number.endswith(unit):
            try:
                return Cell(text, float(number.removesuffix(unit)) * size)
            except ValueError:
                break
    return Cell(text)


def _cells(texts: list[str], aligns: str) -> list[Cell]:
    return [_read_back(text) if align == ">" else Cell(text) for text, align in zip(texts, aligns)]


def _summary_table(summary: Summary) -> Table:
    """Its banners become a column, so that the rows can be sorted."""
    rows: list[list[Cell]] = []
    banner: list[Cell] = []
    for line in summary.lines:
        if len(line) == 1:
            banner = [Cell(line[0])]
        else:
            rows.append(_cells(line, summary.aligns) + banner)
    headings = summary.headings + ["experiment"] * len(banner)
    return Table(summary.title, headings, summary.aligns + "<", rows)


def _detail_tables(result: Result) -> list[Table]:
    tables = []
    for listing in listings(result):
        aligns = f"<{listing.aligns}<"
        lines = [[c.setting_of or c.label, *texts, c.experiment] for c, texts in listing.lines]
        title = "Settings searched" if "setting" in listing.headings else "Memory and work"
        headings = ["algorithm", *listing.headings, "experiment"]
        tables.append(Table(title, headings, aligns, [_cells(line, aligns) for line in lines]))
    return tables


def _regions(result: Result) -> str | None:
    if not any(case.regions for case in result.rows):
        return None
    from mlbench.report.regions_plot import plot_regions

    plot_regions(result, picture := io.BytesIO(), "png")
    return base64.b64encode(picture.getvalue()).decode()


def _commit(commit: Commit | None) -> str:
    return commit.hash + ", with uncommitted changes" * commit.dirty if commit else ""


def _environment(result: Result) -> list[tuple[str, str]]:
    machine = result.environment
    versions = machine.packages | {name: one.version for name, one in machine.libraries.items()}
    memory = figures.size(machine.memory_bytes)
    facts = [
        ("Machine", f"{machine.cpu}, {counted(machine.cores, 'core')}, {memory}"),
        ("System", f"{machine.platform}, Python {machine.python}"),
        ("Versions", ", ".join(f"{name} {one}" for name, one in versions.items() if one)),
        ("mlbench commit", _commit(machine.mlbench_commit)),
        ("Project commit", _commit(machine.project_commit)),
        *((f"Hash of {dataset.name}", dataset.sha256) for dataset in result.datasets),
    ]
    return [(name, text) for name, text in facts if text]
