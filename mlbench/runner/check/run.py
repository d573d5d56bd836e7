"""Time the working tree against a commit, on the working tree's config and data."""

import contextlib
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import joblib

from mlbench.errors import InputError
from mlbench.experiment.config.document import read_document
from mlbench.experiment.config.model import Config
from mlbench.experiment.config.resolve import Overrides
from mlbench.runner.executors.launch import fork_servers
from mlbench.runner.provenance import repository

if TYPE_CHECKING:
    from mlbench.results.gate.comparison import Comparison


def check_against(config: Path, overrides: Overrides, ref: str, threshold: float) -> Comparison:
    root = repository.find_root(Path.cwd())
    commit = repository.resolve_commit(root, ref)
    threads = overrides.threads or Config.from_document(read_document(config)).threads
    threads = threads or joblib.cpu_count()
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mlbench-")))
        # Checking the config imports from the user's checkout, which may compile.
        os.environ["NUMBA_CACHE_DIR"] = str(scratch / "numba")
        servers = stack.enter_context(fork_servers(threads))
        # Only now, so that this process and the fork server do their slow imports together.
        from mlbench.experiment.planning.plan import make_plan
        from mlbench.runner.check.new_cases import find_new_cases
        from mlbench.runner.check.session import CheckSession

        plan = make_plan(config, overrides)
        if tuned := next((case for case in plan.cases if case.tune), None):
            found = f"{tuned.label} is tuned, so the two sides might time different settings"
            raise InputError(f"{found}. Give it `params` in place of `tune`.", config)
        name = commit[:10] if commit.startswith(ref) else f"{ref} ({commit:.10})"
        session = CheckSession(plan, root, scratch.resolve(), name)
        missing = repository.export(root, commit, session.old.tree)
        if session.lacks_worker():
            raise InputError(f"{name} has no worker that can be run. Choose a later commit.")
        # A config that git does not track has no history to tell a new case by.
        is_tracked = repository.is_tracked(root, config)
        new_cases = find_new_cases(plan, session.old.moved(config)) if is_tracked else set()
        comparison = session.run(threshold, servers, missing, new_cases)
        if any(finding.case.status == "failed" for finding in comparison.findings):
            comparison.notes += [
                f"The submodule {name} is empty; `git submodule update --init` fills it."
                for name in repository.empty_submodules(root)
            ]
        if not session.old.moved(config).exists():
            comparison.notes.append(f"{name} lacks {config}. Both sides ran the working tree's.")
        return comparison
