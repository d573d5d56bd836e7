"""A case's name, and a measure's figures and ratio, as the tables of verdicts show them."""

import math
from dataclasses import replace

from mlbench.experiment.planning.case import Case
from mlbench.report.content.model import Cell
from mlbench.report.naming import given_name, sweep_words
from mlbench.report.numbers import duration, size
from mlbench.results.gate.change import Change
from mlbench.results.gate.history import Step
from mlbench.results.gate.measures import Measure


def group_of(case: Case) -> str:
    """By the names in the config, which are what a maintainer searches for."""
    is_listed = f", on {case.dataset}" in case.experiment
    return case.experiment if given_name(case) else ", ".join(sweep_words(case, is_listed))


def name_of(case: Case) -> str:
    return " / ".join(filter(None, [group_of(case), case.title]))


def measure_name(measure: Measure, case: Case) -> str:
    return case.metric_entry.loss_title if measure == "score" else measure


def figure(value: float, measure: Measure, case: Case) -> str:
    match measure:
        case "memory":
            return size(round(value))
        case "score":
            return case.metric_entry.format(value)
        case _:
            return duration(value)


def ratio_cell(ratio: float, interval: tuple[float, float] | None, is_alarm: bool) -> Cell:
    form = "{:.2f}" if ratio >= 0.1 else "{:.2g}"
    ends = "–".join(map(form.format, interval or ()))
    return Cell(f"{form.format(ratio)}×", ratio, ends, emphasis="alarm" if is_alarm else None)


def change_cell(change: Change | Step, is_alarm: bool) -> Cell:
    """The ratio to a figure near zero is only a bound."""
    cell = ratio_cell(change.ratio, change.interval, is_alarm)
    if math.isclose(change.old * change.ratio, change.new, rel_tol=0.01):
        return cell
    return replace(cell, text=f"{'>' if change.new > change.old else '<'}{cell.text}", interval="")
