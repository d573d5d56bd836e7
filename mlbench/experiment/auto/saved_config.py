"""The text that `--save-config` writes: the config, with comments for whoever edits it."""

import textwrap
from typing import Any

from mlbench.experiment.config.document import as_yaml
from mlbench.metrics.registry import metrics_of
from mlbench.tasks.registry import DEFAULT_TASK
from mlbench.wording import printable

_HEADING = "Chosen by mlbench to suit the data. Edit it, and give this file to `mlbench run`."
_COMMENTS = {
    "train": "a relative path starts from this file",
    "ignore": "to use one of these, move it to `keep`",
    "missing": "beside an empty cell",
    "group": "rows with one value stay on one side of every split",
    "copies": "`allow` splits and scores them as usual",
    "folds": "without `folds` or `test`, a quarter is held out",
    "task": "whatever the target looks like",
    "libraries": "see `mlbench list`",
    "budget": "seconds for the whole run",
    "repeats": "as far as the budget allows",
    "timeout": "seconds a sample",
}


def config_text(config: dict[str, Any], notes: list[str], reasons: list[str]) -> str:
    """`reasons` has a sentence for each experiment."""
    task = config.get("task", DEFAULT_TASK)
    comments = _COMMENTS | {"metric": ", ".join(metrics_of(task))}
    text = "".join(f"# {printable(note)}\n" for note in [_HEADING, *notes])
    for line in as_yaml({k: v for k, v in config.items() if k != "experiments"}).splitlines():
        comment = comments.get(line.partition(":")[0].strip())
        text += f"{line}  # {comment}\n" if comment else f"{line}\n"
    text += "experiments:\n"
    for experiment, reason in zip(config["experiments"], reasons):
        text += textwrap.indent(f"# {reason}\n{as_yaml([experiment])}", "  ")
    return text
