"""How often a quiet run is called busy, and how far off a busy run's speed-ups are.

python benchmarks/busy_trials.py [--quiet 20] [--busy 10] [--spinners 4] [--only GLOB]
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mlbench.results import storage
from mlbench.results.analysis.speedup import baseline_speedup
from mlbench.results.analysis.timing import is_busy
from mlbench.results.record import Result


def run_digits(only: str) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run.json")
        command = [sys.executable, "-m", "mlbench.cli", "run", "digits", "--only", only]
        subprocess.run([*command, "--out", out], capture_output=True, check=True)
        return storage.load(out)


def printed_speedups(result: Result) -> dict[tuple[str, ...], float]:
    printed = {}
    for case in result.rows:
        found = baseline_speedup(case, result)
        for phase in ("fit", "predict") if found else ():
            if (ratio := getattr(found, phase)) and not ratio.is_unclear:
                printed[(*case.key, phase)] = ratio.value
    return printed


@contextlib.contextmanager
def spinning(count: int) -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def called_busy(results: list[Result]) -> str:
    count = sum(any(case.measured and is_busy(case) for case in one.rows) for one in results)
    return f'{count} of {len(results)} say "busy"'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("quiet", 20), ("busy", 10), ("spinners", 4)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--only", default="*")
    options = parser.parse_args()

    quiet, truths = [run_digits(options.only) for _ in range(options.quiet)], defaultdict(list)
    print(f"Quiet runs: {called_busy(quiet)}.", flush=True)
    for result in quiet:
        for key, value in printed_speedups(result).items():
            truths[key].append(value)
    with spinning(options.spinners):
        busy = [run_digits(options.only) for _ in range(options.busy)]
    ratios = [
        value / statistics.median(truths[key] or [1])
        for result in busy
        for key, value in printed_speedups(result).items()
    ]
    worst = max((max(ratio, 1 / ratio) for ratio in ratios), default=1)
    print(f"Busy runs: {called_busy(busy)}. They print {len(ratios)} speed-ups", end="")
    print(f", the worst {worst:.2f}× off the quiet median." if ratios else ".")


if __name__ == "__main__":
    main()
