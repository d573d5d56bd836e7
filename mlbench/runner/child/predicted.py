"""One sample's predictions, as they travel in a `Reply`."""

import base64
import io
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Predicted:
    """`values` are in the run's coding, one for each of the file's `rows`. `probabilities` has a
    column for each of `classes`."""

    rows: np.ndarray
    values: np.ndarray
    weights: np.ndarray | None = None
    classes: np.ndarray | None = None
    probabilities: np.ndarray | None = None

    def pack(self) -> str:
        packed = io.BytesIO()
        np.savez(packed, **{name: one for name, one in vars(self).items() if one is not None})
        return base64.b64encode(packed.getbuffer()).decode()

    @classmethod
    def unpack(cls, text: str | bytes) -> Self:
        return cls(**np.load(io.BytesIO(base64.b64decode(text))))
