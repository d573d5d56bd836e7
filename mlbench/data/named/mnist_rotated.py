"""MNIST turned by one fixed random rotation: the same distances, but dense and real-valued."""

from dataclasses import replace

from scipy.stats import ortho_group

from mlbench.data.dataset import Attribute, Dataset
from mlbench.data.named import mnist


def load_part(part: str, dtype: str) -> Dataset:
    digits = mnist.load_part(part, "float64")
    width = digits.X.shape[1]
    X = (digits.X @ ortho_group.rvs(width, random_state=0)).astype(dtype, copy=False)
    attributes = tuple(Attribute(f"axis{i + 1}") for i in range(width))
    return replace(digits, X=X, attributes=attributes, name="mnist_rotated")
