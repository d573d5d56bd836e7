"""MNIST's handwritten digits (LeCun, Cortes and Burges), from the four original IDX files."""

import gzip

import numpy as np

from mlbench.data.dataset import Attribute, Dataset
from mlbench.data.named.download import fetch

MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
CHECKSUMS = {
    "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",  # noqa: E501
    "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",  # noqa: E501
    "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}


def read_pixels(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The bytes as published: images of shape (rows, 784), and their digits."""
    folder = fetch("mnist", CHECKSUMS, MIRRORS)
    prefix = "train" if part == "train" else "t10k"

    def body(file: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress((folder / f"{prefix}-{file}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    digits = body("labels-idx1", 8)
    return body("images-idx3", 16).reshape(len(digits), -1), digits


def load_part(part: str, dtype: str) -> Dataset:
    pixels, digits = read_pixels(part)
    return Dataset(
        X=np.divide(pixels, 255, dtype=dtype),
        y=digits.astype(np.float64),
        attributes=tuple(Attribute(f"pixel{i + 1}") for i in range(pixels.shape[1])),
        target=Attribute("digit", "nominal", tuple("0123456789")),
        name="mnist",
    )
