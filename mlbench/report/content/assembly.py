"""A result as one list of content, in the order in which it is read."""

import shlex
from typing import Any

import yaml

from mlbench.report import numbers
from mlbench.report.content import prose, study
from mlbench.report.content.advice import advice
from mlbench.report.content.charts import figures
from mlbench.report.content.details import details
from mlbench.report.content.main_table import main_table
from mlbench.report.content.model import Content, Paragraph, Sentence, Table
from mlbench.report.content.summaries import summaries
from mlbench.report.content.tuned.answer import family_table, headline, no_answer
from mlbench.report.content.tuned.explanation import explanation
from mlbench.report.naming import Names, is_numbered
from mlbench.results.analysis.answer import find_answer
from mlbench.results.analysis.study import studies
from mlbench.results.record import Commit, Result
from mlbench.wording import counted


def assemble(result: Result, with_details: bool = False, in_full: bool = False) -> list[Content]:
    """A report `in_full` also has the details, the figures, and what reproduces the run."""
    names, found = Names(result), studies(result)
    content: list[Content] = []
    for one in found:
        content += [study.matrix(one, names), study.verdict(one, names), study.diagram(one, names)]
    answer = find_answer(result)
    content += [headline(result, answer) if answer else no_answer(result)]
    content += [prose.introduction(result)]
    content += [family_table(result, answer)] if answer else []
    content += [main_table(result)] if not answer or _has_peers(result) else []
    content += [prose.omissions(result), *(explanation(result, answer) if answer else [])]
    content += [*summaries(result), *(study.pair_table(one, names) for one in found)]
    content += [*details(result), prose.method(result)] if with_details or in_full else []
    # A study has a verdict and a picture of its own, so those of each dataset are details.
    content += [] if answer else advice(result, "detail" if found else "verdict")
    if in_full:
        content += [*figures(result, "detail" if found else "lead"), *_reproduction(result)]
    is_wanted = with_details or in_full
    return [
        part for part in content if not _is_empty(part) and (is_wanted or part.role != "detail")
    ]


def _has_peers(result: Result) -> bool:
    return any(case.tuned_in for case in result.rows)


def _is_empty(part: Content) -> bool:
    if isinstance(part, Paragraph):
        return not part.lines
    return not (part.rows if isinstance(part, Table) else part.panels)


def _reproduction(result: Result) -> list[Paragraph]:
    machine = result.environment
    versions = machine.packages | {name: one.version for name, one in machine.libraries.items()}
    memory = numbers.size(machine.memory_bytes)
    facts = [
        ("Command", shlex.join(result.command)),
        ("Machine", f"{machine.cpu}, {counted(machine.cores, 'core')}, {memory}"),
        ("System", f"{machine.platform}, Python {machine.python}"),
        ("Versions", ", ".join(f"{name} {one}" for name, one in versions.items() if one)),
        ("mlbench commit", _commit(machine.mlbench_commit)),
        ("Project commit", _commit(machine.project_commit)),
        *((f"Hash of {dataset.name}", dataset.sha256) for dataset in result.datasets),
    ]
    settings = _filled(result.config.model_dump(mode="json"))
    for experiment in settings.get("experiments", ()):
        if is_numbered(experiment.get("name", "")):
            del experiment["name"]
    config = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
    return [
        Paragraph([Sentence(text, name) for name, text in facts if text], "Reproduce it", "facts"),
        Paragraph.of(config.splitlines(), "The config, as it ran", "code"),
    ]


def _filled(value: Any) -> Any:
    """Without the config's keys that hold nothing. What is inside `params` stays as it is."""
    if isinstance(value, list):
        return list(map(_filled, value))
    if not isinstance(value, dict):
        return value
    filled = {key: one for key, one in value.items() if one not in (None, [], {})}
    return {key: one if key in ("params", "grid") else _filled(one) for key, one in filled.items()}


def _commit(commit: Commit | None) -> str:
    return commit.hash + ", with uncommitted changes" * commit.dirty if commit else ""
