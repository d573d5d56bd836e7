"""A run without a config: write the config that suits a data file, then plan it like any other.

The text that is planned is the text that `--save-config` saves, so it repeats the run.
"""

import os
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from mlbench.data import limits
from mlbench.data.dataset import Dataset, Numbered
from mlbench.errors import InputError
from mlbench.experiment.config.document import parse_document
from mlbench.experiment.config.model import Data
from mlbench.experiment.config.resolve import Overrides, checked_metric
from mlbench.experiment.planning.plan import Plan, plan_document
from mlbench.experiment.prepare.reading import read_data
from mlbench.experiment.prepare.sources import prepare
from mlbench.tasks import suites
from mlbench.tasks.class_targets import looks_like_classes
from mlbench.wording import quoted, suggestion

DEFAULT_BUDGET = 120


@dataclass(frozen=True)
class Proposal:
    plan: Plan
    config_text: str


def propose(file: Path, options: Overrides, task: str, config_path: Path | None = None) -> Proposal:
    """The config's paths are relative to `config_path`, where the caller may save it."""
    if options.data:
        raise InputError("this is data already, so --data has no config to go with.", file)
    data, classify = options.data_of(file), task == "classify"
    metric = checked_metric(options.metric) if options.metric else None
    if not classify and (metric or data.test or data.group):
        raise InputError("--metric, --test and --group are for classifiers, not --task cluster.")
    train, test = read_data(data, options.seed or 0, target_by_name=True)
    prepared, notes = prepare(train, test, data, classify, options.task == "classify")
    if classify:
        suites.check_learnable(prepared, train.target.name, file)
        other = "" if options.target else " To choose another: --target NAME."
        notes.insert(0, f"The target is the column {quoted(train.target.name)}.{other}")
        if not metric and (share := suites.largest_share_if_unbalanced(prepared)):
            metric = "balanced_error"
            found = f"One class has {share:.0%} of the rows, so the metric is balanced error"
            notes.append(f"{found}. To undo: --metric error.")
        data.folds = suites.choose_folds(prepared, metric or "error")
        families = suites.classifiers(prepared, metric or "error")
    else:
        families = suites.clusterers(prepared, _classes(train))
    if not isinstance(train.attributes, Numbered):
        data.target = train.target.name
    # Columns can be ignored by name only up to some width. Past it, they are found again.
    if len(train.attributes) <= limits.ARFF_ATTRIBUTES:
        data.ignore += prepared.leaks
    path = (config_path or Path("config.yaml")).absolute()
    settings = replace(options, metric=(metric or "error") if classify else None)
    families = _chosen(families, options.only)
    for family in families if options.libraries else ():
        family.keys.pop("libraries", None)
    text = _config_text(data, settings, families, notes, path.parent.resolve())
    plan = plan_document(parse_document(text.encode(), path), Overrides())
    plan.loaded = dict.fromkeys(plan.datasets, (prepared, notes))
    return Proposal(plan, text)


def _classes(train: Dataset) -> int | None:
    y = train.y[~np.isnan(train.y)]
    count = len(np.unique(y))
    return count if 1 < count <= len(y) / 2 and looks_like_classes(train.target, y) else None


def _chosen(families: list[suites.Family], patterns: tuple[str, ...]) -> list[suites.Family]:
    def label(row: dict[str, Any]) -> str:
        return row.get("label", row["name"])

    labels = [label(row) for family in families for row in family.algorithms]
    for pattern in patterns:
        if not any(fnmatchcase(one, pattern) for one in labels):
            raise InputError(f"--only {pattern!r} matches no row. {suggestion(pattern, labels)}")
    wanted = {one for one in labels if any(fnmatchcase(one, glob) for glob in patterns or "*")}
    for family in families:
        family.algorithms = [row for row in family.algorithms if label(row) in wanted]
    return [family for family in families if family.algorithms]


def _flow(value: Any) -> str:
    """`value` on one line. All but plain words are quoted, so that `1e3` and `no` stay text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str):
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1e9).strip()
    return str(value).lower()


def _one_line(text: str) -> str:
    """For a comment, which a name from the file must not be able to end."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _lines(indent: str, *entries: tuple[str, Any, str]) -> list[str]:
    return [
        f"{indent}{key}: {_flow(value)}" + (f"  # {comment}" if comment else "")
        for key, value, comment in entries
        if value not in (None, [])
    ]


def _config_text(
    data: Data, options: Overrides, families: list[suites.Family], notes: list[str], folder: Path
) -> str:
    def relative(path: Path | None) -> str | None:
        if path is None:
            return None
        whole = path.absolute().parent.resolve() / path.name
        found = os.path.relpath(whole, folder)
        return str(whole) if found.startswith(("~", "../../")) else found

    assert data.train
    lines = [
        "# Chosen by mlbench to suit the data. Edit it, and give this file to `mlbench run`.",
        *(f"# {_one_line(note)}" for note in notes),
        f"name: {_flow(data.train.name.partition('.')[0] or 'run')}",
        "data:",
        *_lines(
            "  ",
            ("train", relative(data.train), "a relative path starts from this file"),
            ("test", relative(data.test), ""),
            ("format", data.format, ""),
            ("target", data.target, ""),
            ("ignore", data.ignore, "to use one of these, move it to `keep`"),
            ("keep", data.keep, ""),
            ("missing", data.missing, "beside an empty cell"),
            ("group", data.group, "rows with one value stay on one side of every split"),
            ("copies", options.metric and data.copies, "`allow` splits and scores them as usual"),
            ("folds", data.folds, "without `folds` or `test`, a quarter is held out"),
        ),
        *_lines(
            "",
            (
                "task",
                options.metric and options.task,
                "the target is classes, whatever it looks like",
            ),
            ("metric", options.metric, "error, balanced_error, auc or log_loss"),
            ("libraries", options.libraries or ["mlbench", "sklearn"], "see `mlbench list`"),
            ("baseline", options.baseline, ""),
            ("budget", options.budget or DEFAULT_BUDGET, "seconds for the whole run"),
            ("repeats", options.repeats or 3, "as far as the budget allows"),
            ("threads", options.threads, ""),
            ("timeout", options.timeout, "seconds a sample"),
            ("seed", options.seed or 0, ""),
        ),
        "experiments:",
    ]
    for family in families:
        lines += [f"  # {family.why}", f"  - name: {_flow(family.name)}"]
        lines += _lines("    ", *((key, value, "") for key, value in family.keys.items()))
        lines += ["    algorithms:", *(f"      - {_flow(row)}" for row in family.algorithms)]
    return "\n".join(lines) + "\n"
