"""Search a branch's history, until it is done, interrupted or out of time."""

import functools
import time
from pathlib import Path

from mlbench.errors import InputError
from mlbench.results.gate.history import CommitRecord, History
from mlbench.results.gate.rules import Rules
from mlbench.runner.check.history.bisection import Bisection
from mlbench.runner.check.history.findings import gather
from mlbench.runner.check.history.timings import CommitTiming, Copies
from mlbench.runner.check.history.versions import find_versions
from mlbench.runner.check.workspace import Workspace
from mlbench.runner.provenance import repository


def search_history(
    workspace: Workspace, commits: list[CommitRecord], rules: Rules, ends: float
) -> History:
    """At Ctrl-C, or when `time.monotonic` reaches `ends`, it returns what it has found."""
    root, plan = workspace.root, workspace.plan
    folders = (Path(folder).resolve() for folder in plan.import_paths)
    homes = {Path(), Path("src"), *workspace.homes.values()}
    homes |= {folder.relative_to(root) for folder in folders if folder.is_relative_to(root)}
    versions = find_versions(root, commits, plan.cases, homes)
    start = functools.partial(CommitTiming, workspace, Copies(workspace, commits), ends)
    search, stop = Bisection(versions, start, rules), None
    try:
        search.run()
    except (KeyboardInterrupt, InputError) as error:  # as when a commit cannot be copied out
        search.give_up()
        stop = error
    cases = {case.key: case for case in plan.cases}
    history = gather([*search.tracks.values()], cases, commits, search.rules)
    history.complete, history.notes = stop is None, workspace.notes
    history.was_interrupted = isinstance(stop, KeyboardInterrupt) and time.monotonic() < ends
    if isinstance(stop, InputError):
        history.notes.append(f"It could not go on: {stop}")
    if repository.is_dirty(root):
        history.notes.append("Uncommitted edits were not timed. `mlbench check` times those.")
    return history
