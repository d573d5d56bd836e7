"""Standardising a quantity, so that a model's settings mean the same whatever its unit."""

from typing import NamedTuple, Self

import numpy as np

# In deviations. Rounding to it makes a target the same bits in any unit, so that trees break their
# ties alike.
_STEP = 2.0**-32


class TargetScale(NamedTuple):
    """The mean is `origin + shift`, kept apart because a large origin would round the shift."""

    origin: float
    shift: float
    deviation: float

    @classmethod
    def of(cls, y: np.ndarray, weights: np.ndarray | None) -> Self:
        origin = float(y[0 if weights is None else weights.argmax()])
        size = np.abs(y - origin).max() or 1
        gaps = (y - origin) / size  # whose squares cannot vanish
        shift = np.average(gaps, weights=weights)
        deviation = np.sqrt(np.average((gaps - shift) ** 2, weights=weights)) or 1
        return cls(origin, float(shift * size), float(deviation * size))

    def standardise(self, y: np.ndarray) -> np.ndarray:
        return np.rint((y - self.origin - self.shift) / self.deviation / _STEP) * _STEP

    def restore(self, predicted: np.ndarray) -> np.ndarray:
        return predicted * self.deviation + self.shift + self.origin
