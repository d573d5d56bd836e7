"""Measure what Dask adds to a sample, with a scheduler and a worker on loopback.

    python -m benchmarks.cluster_overhead

A model that costs nothing runs locally and on the cluster. The cost of a sample is the mean
time between two lines of progress, so that starting up is left out.
"""

import contextlib
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.runner.executors.cluster.loopback import Loopback

SAMPLES = 101
CONFIG = """
data: {generate: "mlbench.data.generated:mixed_scales", params: {rows: 100, test_rows: 100}}
threads: 1
trace: false
experiments: [{algorithms: ["sklearn.dummy:DummyClassifier"]}]
"""


def seconds_a_sample(folder: Path, name: str, *options: str) -> float:
    run = [sys.executable, "-m", "mlbench.cli", "run", "config.yaml", "--repeats", str(SAMPLES)]
    with subprocess.Popen(
        [*run, *options], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr
        log = [(time.monotonic(), line) for line in process.stderr]
    if process.returncode:
        sys.exit("".join(line for _, line in log))
    ends = [moment for moment, line in log if f"/{SAMPLES}]" in line and line.endswith("ms\n")]
    gaps = [later - earlier for earlier, later in itertools.pairwise(ends)]
    print(f"{name}, in ms:", *(f"{1000 * gap:.0f}" for gap in gaps), flush=True)
    return statistics.fmean(gaps)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="mlbench-overhead-") as scratch:
        folder = Path(scratch)
        (folder / "config.yaml").write_text(CONFIG)
        here = seconds_a_sample(folder, "local")
        with contextlib.closing(Loopback(folder)) as cluster:
            cluster.add_workers("a")
            there = seconds_a_sample(folder, "cluster", "--scheduler", cluster.address)
    print(f"A sample: {here:.4f} s local, {there:.4f} s on Dask, which adds {there - here:.4f} s")


if __name__ == "__main__":
    main()
