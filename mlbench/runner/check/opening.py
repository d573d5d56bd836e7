"""Open a workspace. This module is quick to import, so that the fork server starts early."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import joblib

from mlbench.errors import InputError
from mlbench.experiment.config.document import read_document
from mlbench.experiment.config.model import Config
from mlbench.experiment.config.resolve import Overrides
from mlbench.runner.executors.launch import fork_servers

if TYPE_CHECKING:
    from mlbench.runner.check.workspace import Workspace


@contextlib.contextmanager
def open_workspace(root: Path, config: Path, overrides: Overrides) -> Iterator[Workspace]:
    threads = overrides.threads or Config.from_document(read_document(config)).threads
    with (
        tempfile.TemporaryDirectory(prefix="mlbench-") as scratch,
        fork_servers(threads or joblib.cpu_count()) as servers,
    ):
        # Checking the config imports from the user's checkout, which may compile.
        os.environ["NUMBA_CACHE_DIR"] = os.path.join(scratch, "numba")
        from mlbench.experiment.planning.plan import allow_imports, make_plan
        from mlbench.runner.check.workspace import Workspace

        allow_imports([str(root / "src")] if (root / "src").is_dir() else [])
        plan = make_plan(config, overrides)
        if tuned := next((case for case in plan.cases if case.tune), None):
            found = f"{tuned.label} is tuned, so two commits might time different settings"
            raise InputError(f"{found}. Give it `params` in place of `tune`.", config)
        yield Workspace(plan, root, Path(scratch).resolve(), servers)
