"""The states that warm fits start from. Each is a file in the job's folder, so that it outlives a
worker. A fold's is also held until it is used, with whatever is too large to be stored."""

import pickle
from pathlib import Path
from typing import Any

from mlbench.runner.protocol import Job


class WarmStates:
    def __init__(self) -> None:
        self._held: dict[Path, Any] = {}

    def keep(self, job: Job, states: dict[str, Any]) -> None:
        for name, state in states.items():
            (job.data / name).write_bytes(pickle.dumps(state))
            if job.case.starts_from_all_rows:
                self._held[job.data / name] = state

    def take(self, job: Job) -> Any:
        """What the job starts from, if anything."""
        if not job.step.start:
            return None
        file = job.data / job.step.start
        return self._held.pop(file) if file in self._held else pickle.loads(file.read_bytes())
