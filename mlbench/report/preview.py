"""A plan in words, for `--dry-run`."""

import itertools
import json

from mlbench.experiment.planning.plan import Plan
from mlbench.report import numbers
from mlbench.report.naming import given_name, library_title, sweep_words
from mlbench.wording import counted, printable


def render_plan(plan: Plan) -> str:
    config = plan.config
    cases = [case for case in plan.cases if case.library not in plan.absent]
    lines = [
        f"{config.name}: {counted(len(cases), 'case')}, {counted(config.repeats, 'repeat')}, "
        f"{counted(config.threads or 1, 'thread')}, seed {config.seed}",
        f"Each fit may take {config.timeout:g} s and {numbers.size(config.memory_limit or 0)}.",
    ]
    if config.budget:
        lines.append(f"The whole run may take {config.budget:g} s.")
    for name, data in plan.datasets.items():
        facts = [f"{data.folds} folds"] * bool(data.folds)
        facts += ["single precision"] * (data.dtype == "float32")
        lines.append(", ".join([f"Data: {name}", *facts]))
        lines += [f"  {path}" for path in (data.train, data.test) if path]
        lines += [f"  {note}" for note in plan.loaded[name][1]] if name in plan.loaded else []
    shown = [case for case in plan.cases if case.setting is None]
    for _, experiment in itertools.groupby(shown, lambda case: case.experiment):
        rows = [list(row) for _, row in itertools.groupby(experiment, lambda case: case.label)]
        first = rows[0][0]
        words = [given_name(first), *sweep_words(first, len(plan.datasets) > 1)]
        lines += ["", ", ".join(filter(None, words)) or "Algorithms"]
        scales = {row[0].scale for row in rows}
        lines[-1] += f" (scale: {first.scale})" * (len(scales) == 1 and first.scale != "none")
        lines[-1] += " (classes weigh alike)" * any(row[0].class_weight for row in rows)
        width = max(len(row[0].label) for row in rows)
        for row in rows:
            libraries = ", ".join(library_title(c) for c in row if c.library not in plan.absent)
            params = [f"{key}={json.dumps(value)}" for key, value in row[0].params.items()]
            params = (
                ["of the best tuned models"]
                if row[0].is_blend
                else params + ["(tuned)"] * row[0].tune
            )
            params += [f"(scale: {row[0].scale})"] * (len(scales) > 1 and row[0].scale != "none")
            params += [f"{key} in {json.dumps(one)}" for key, one in (row[0].grid or {}).items()]
            params += ["(warm start)"] * any(case.warm_start for case in row)
            lines.append(f"  {row[0].label:{width}}  [{libraries}]  {' '.join(params)}".rstrip())
    for library, command in plan.absent.items():
        lines += ["", f"{library} will be skipped: not installed. To get it: {command}"]
    return "\n".join(map(printable, lines))
