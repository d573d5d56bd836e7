import os
from pathlib import Path

import pytest
from hypothesis import settings

# No deadline: an example's first call may compile.
settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


def _folder(variable):
    """A folder of test files that are not ours to ship."""
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to its folder of test files")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def corpus():
    return _folder("MLBENCH_TEST_CORPUS")


@pytest.fixture(scope="session")
def tables():
    return _folder("MLBENCH_TEST_TABLES")


@pytest.fixture(scope="session")
def traps():
    return _folder("MLBENCH_TEST_TRAPS")
