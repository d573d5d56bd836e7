import gc

import pytest
from numba.core import event

from mlbench.runner.child.sampler import Sampler


@pytest.fixture
def sample():
    sampler = Sampler(lambda message: None)
    sampler.compiler.listen()
    yield sampler.sample
    for kind in ("numba:compile", "numba:compiler_lock"):
        event.unregister(kind, sampler.compiler)
    gc.unfreeze()
