import time

import numpy as np
import pytest

from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import using_threads
from mlbench.kernels.rounds import NO_TASK, Rounds, next_task


@kernel
def add(board, thread, amount, sums):
    task = next_task(board, thread, NO_TASK)
    while task != NO_TASK:
        for i in range(sums.shape[1]):
            sums[task, i] += amount[0]
        task = next_task(board, thread, task)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_every_task_is_done_once_a_round_also_after_helpers_have_left(threads):
    amount, sums = np.zeros(1, np.int64), np.zeros((7, 5000), np.int64)
    with using_threads(threads):
        rounds = Rounds(add, len(sums), amount, sums)
    for number in range(1, 300):
        amount[0] = number
        rounds.run(cost=1e9)
        assert (sums == number * (number + 1) // 2).all()
        time.sleep(0.005 * (number % 50 == 0))
    rounds.stop()
