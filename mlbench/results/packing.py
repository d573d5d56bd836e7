"""The arrays in a result file, each as base64 of zlib of little-endian numbers."""

import base64
import zlib

import numpy as np

MAP_SIDE = 128
CERTAIN = 100  # a map's confidence is stored in hundredths


def _pack(values: np.ndarray, dtype: str) -> str:
    return base64.b64encode(zlib.compress(values.astype(dtype).tobytes())).decode()


def _unpack(packed: str, dtype: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(packed)), dtype)


def pack_mistakes(predicted: np.ndarray, truth: np.ndarray) -> str:
    """0 for a right prediction, and 1 + the class for a wrong one. On the same rows, two models'
    mistakes are equal exactly where their predictions are."""
    return _pack(np.where(predicted == truth, 0, predicted + 1), "<i4")


def unpack_mistakes(packed: str) -> np.ndarray:
    return _unpack(packed, "<i4")


def differing_predictions(first: str, second: str) -> int:
    return int((unpack_mistakes(first) != unpack_mistakes(second)).sum())


def pack_pairs(truth: np.ndarray, predicted: np.ndarray) -> str:
    return _pack(np.stack([truth, predicted]), "<f8")


def unpack_pairs(packed: str) -> np.ndarray:
    """The true quantities, and the predicted ones."""
    return _unpack(packed, "<f8").reshape(2, -1)


def pack_map(values: np.ndarray) -> str:
    """A square of small whole numbers. Its first row is the bottom one."""
    return _pack(values, "<u2")


def unpack_map(packed: str) -> np.ndarray:
    return _unpack(packed, "<u2").reshape(MAP_SIDE, MAP_SIDE)
