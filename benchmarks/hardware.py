"""Measure this machine's limits on all its threads: python benchmarks/hardware.py"""

import time

import numpy as np

from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import multiply, pack
from mlbench.kernels.rows import as_rows, scan_values

SIDE = 3072


def best_rate(amount, work):
    """In units of 10⁹ a second."""
    seconds = []
    for _ in range(6):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return amount / min(seconds) / 1e9


def main():
    large = np.ones(2**28, np.float32)
    print(f"reading memory    {best_rate(large.nbytes, lambda: scan_values(large)):5.0f} GB/s")

    pairs, out = as_rows(np.ones((SIDE, 384), np.int32)), np.empty((SIDE, SIDE), np.int32)
    packed = pack(pairs)

    def some_rows(start, stop):
        multiply(pairs, np.arange(start, stop), packed, out[start:stop])

    rate = best_rate(4 * pairs.size * SIDE, lambda: over_range(some_rows, SIDE, cost=pairs.size))
    print(f"int16 products    {rate:5.0f} GOP/s, by mlbench's own tile")

    square = np.ones((SIDE, SIDE), np.float32)
    print(
        f"float32 products  {best_rate(2 * SIDE**3, lambda: square @ square):5.0f} GFLOP/s, by BLAS"
    )


if __name__ == "__main__":
    main()
