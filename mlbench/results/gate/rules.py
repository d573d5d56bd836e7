"""How large a change must be to count, and how long to sample for a verdict."""

from dataclasses import dataclass

MOST_ROUNDS = 70


@dataclass(frozen=True)
class Rules:
    """`memory_floor` is in bytes, and above the huge page by which a peak can jump.

    `patience` is the seconds for which noisy cases are sampled. `looks` is how often the same cases
    are judged, each time with more samples. `trimmed` leaves out the most extreme `paired` samples.
    """

    threshold: float = 0.1
    memory_threshold: float = 0.2
    memory_floor: float = 3e6
    patience: float = 40
    ignore_times: bool = False
    paired: bool = False
    trimmed: bool = False
    looks: int = 1
