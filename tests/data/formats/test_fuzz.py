import os
import subprocess
import sys
from pathlib import Path

from tests.data.fuzz import KINDS


def test_mutated_files_give_results_or_clean_errors_with_bounds_checking_on():
    finished = subprocess.run(
        [sys.executable, "-m", "tests.data.fuzz", *KINDS, "--count", "120"],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    assert [line.split(":")[0] for line in finished.stdout.splitlines()] == list(KINDS)
