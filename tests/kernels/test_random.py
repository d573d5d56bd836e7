import numpy as np
from scipy.stats import chisquare

from mlbench.kernels.jit import kernel
from mlbench.kernels.random import draw_to_front, new_states


@kernel
def shuffle_each(state, rows, count):
    for items in rows:
        draw_to_front(state, items, count)


def test_every_ordered_draw_is_as_likely_as_any_other():
    rows = np.tile(np.arange(7), (100_000, 1))
    shuffle_each(new_states(0, 1)[0], rows, 4)
    assert (np.sort(rows) == np.arange(7)).all()
    counts = np.unique(rows[:, :4], axis=0, return_counts=True)[1]
    assert len(counts) == 7 * 6 * 5 * 4
    assert chisquare(counts).pvalue > 0.001
