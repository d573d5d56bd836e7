"""scikit-learn's brute-force search among sparse rows, in blocks that suit it."""

from typing import Any

from sklearn import config_context
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neighbors._base import KNeighborsMixin

# Its default of 1,024 takes over 2 GB, and up to twice the time.
_BLOCK_MEBIBYTES = 64


class _InBlocks(KNeighborsMixin):
    def kneighbors(self, *arguments: Any, **options: Any) -> Any:
        with config_context(working_memory=_BLOCK_MEBIBYTES):
            return super().kneighbors(*arguments, **options)


class SparseNeighborsClassifier(KNeighborsClassifier, _InBlocks):
    pass


class SparseNeighborsRegressor(KNeighborsRegressor, _InBlocks):
    pass
