"""Random numbers for kernels, from a state that is passed in.

Blackman and Vigna, "Scrambled linear pseudorandom number generators", 2021: xoshiro256++.
"""

import numpy as np

from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import simd


def new_state(seed: int, stream: int = 0) -> np.ndarray:
    """Give each task its own `stream`, and results will not depend on which thread ran it."""
    return np.random.SeedSequence([seed, stream]).generate_state(4, np.uint64)


def new_states(seed: int, count: int) -> np.ndarray:
    """A state for each of many tasks. The first few do not depend on `count`."""
    return np.random.PCG64(seed).random_raw((count, 4))


@helper
def reseed(state: np.ndarray, seed: int, stream: int) -> None:
    """`new_state` for use inside a kernel, by Steele, Lea and Flood's SplitMix64."""
    count = np.uint64(seed) << np.uint64(32) ^ np.uint64(stream) << np.uint64(2)
    for at in range(4):
        word = (count + np.uint64(at + 1)) * np.uint64(0x9E3779B97F4A7C15)
        word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        state[at] = word ^ word >> np.uint64(31)


@helper
def _rotate(word: np.uint64, by: int) -> np.uint64:
    return (word << np.uint64(by)) | (word >> np.uint64(64 - by))


@helper
def next_word(state: np.ndarray) -> np.uint64:
    a, b, c, d = state[0], state[1], state[2], state[3]
    state[0] = a ^ b ^ d
    state[1] = a ^ b ^ c
    state[2] = a ^ c ^ (b << np.uint64(17))
    state[3] = _rotate(b ^ d, 45)
    return _rotate(a + d, 23) + a


@helper
def uniform(state: np.ndarray) -> float:
    """In [0, 1)."""
    return np.int64(next_word(state) >> np.uint64(11)) * 2.0**-53


@helper
def uniform_lanes(state: np.ndarray) -> simd.Vector:
    """Sixteen float32 in [0, 1): one draw, hashed with each lane's number as in MurmurHash3."""
    words = simd.cast(simd.positions(), np.uint32) * 0x9E3779B9 + np.uint32(next_word(state))
    words = (words ^ words >> 16) * 0x85EBCA6B
    words = (words ^ words >> 13) * 0xC2B2AE35
    return simd.cast(simd.reinterpret(words >> 8, np.int32), np.float32) * 2.0**-24


@helper
def below(state: np.ndarray, count: int) -> int:
    """In range(count)."""
    return int(uniform(state) * count)


@helper
def shuffle(state: np.ndarray, items: np.ndarray) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = below(state, last + 1)
        items[last], items[other] = items[other], items[last]


@helper
def draw_to_front(state: np.ndarray, items: np.ndarray, count: int) -> None:
    """Shuffle `count` of the items to the front. One word seeds Knuth's congruential generator,
    which stays in a register."""
    word, half, size = next_word(state), np.uint64(32), np.uint64(len(items))
    for place in range(np.uint64(count)):
        other = place + ((word >> half) * (size - place) >> half)
        items[place], items[other] = items[other], items[place]
        word = word * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
