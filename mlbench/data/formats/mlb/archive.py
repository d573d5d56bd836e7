"""The arrays inside a `.mlb` file, to map or to stream. Nothing in it is ever unpickled."""

import math
import mmap
import struct
import warnings
import zipfile
from typing import BinaryIO

import numpy as np

_LOCAL_HEADER_BYTES = 30


class StoredArray:
    """One `.npy` member. Raises ValueError or BadZipFile unless it is a whole array of numbers."""

    def __init__(self, archive: zipfile.ZipFile, file: BinaryIO, name: str) -> None:
        self._archive, self._member = archive, plain_member(archive, name)
        with archive.open(self._member) as stream, warnings.catch_warnings(action="ignore"):
            if np.lib.format.read_magic(stream) != (1, 0):
                raise ValueError(f"{name} has an unknown layout")
            self.shape, by_column, self.dtype = np.lib.format.read_array_header_1_0(stream)
            self._header_bytes = stream.tell()
        if by_column or self.dtype.kind not in "iuf" or not self.dtype.isnative:
            raise ValueError(f"{name} is not a plain array of numbers")
        self.size = math.prod(self.shape)
        size = self._header_bytes + self.size * self.dtype.itemsize
        if min(self.shape, default=-1) < 0 or size != self._member.file_size:
            raise ValueError(f"{name} is not the size that it says")
        file.seek(self._member.header_offset + _LOCAL_HEADER_BYTES - 4)
        variable_bytes = sum(struct.unpack("<HH", file.read(4)))
        self._offset = file.tell() + variable_bytes + self._header_bytes

    def mapped(self, memory: mmap.mmap) -> np.ndarray:
        array = np.frombuffer(memory, self.dtype, self.size, self._offset).reshape(self.shape)
        return np.require(array, requirements="A")

    def rewind(self) -> None:
        self._stream = self._archive.open(self._member)
        self._stream.read(self._header_bytes)

    def take(self, count: int, dtype: type = np.float64) -> np.ndarray:
        """The next items since `rewind`. Reading the last one verifies the member's checksum."""
        content = self._stream.read(count * self.dtype.itemsize)
        with np.errstate(invalid="ignore"):
            return np.frombuffer(content, self.dtype, count).astype(dtype)


def plain_member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    member = archive.getinfo(name)
    if member.compress_type != zipfile.ZIP_STORED or member.compress_size != member.file_size:
        raise ValueError(f"{name} is compressed")
    return member
