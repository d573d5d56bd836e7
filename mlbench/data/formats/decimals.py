"""Decimal text to the nearest double: bit for bit what Python's `float` gives.

Short numbers take one exact division (Clinger, 1990). Up to 19 digits take one product with a
128-bit power of five (Lemire, "Number parsing at a gigabyte per second", 2021). Longer ones are
bracketed by their first 19 digits, and only if that leaves two candidates are all the digits
compared with the exact point half way between them.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from mlbench.data.formats.scanning import append_digits, byte_at, digit_at
from mlbench.kernels.jit import helper, kernel

# The scratch space that `parse_number` needs: a halfway point has at most 768 digits.
WORK_BYTES = 800
NO_NUMBER = -1

U = np.uint64
_ZERO, _POINT, _PLUS, _MINUS, _E = b"0.+-e"
_LOWER_CASE = 32
_LEAST_POWER, _GREATEST_POWER = -342, 308
_INFINITY_BITS = 0x7FF << 52
_TENS = np.array([float(10**power) for power in range(23)])
_WORDS = np.frombuffer(b"infinitynan", np.uint8)


def _leading_bits_of_five_to(power: int) -> tuple[int, int]:
    """The first 128 bits, as two words. Reciprocals are rounded up."""
    five = 5 ** abs(power)
    if power >= 0:
        scaled = five << 128
    else:
        length = five.bit_length()
        scaled = (1 << (length + 127 if power >= -27 else 2 * length + 128)) // five + 1
    return divmod(scaled >> (scaled.bit_length() - 128), 1 << 64)


_FIVES = np.array(
    [_leading_bits_of_five_to(power) for power in range(_LEAST_POWER, _GREATEST_POWER + 1)], U
)


@helper
def _multiply(a: np.uint64, b: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The high and low words of a product."""
    half, low_half = U(32), U(0xFFFFFFFF)
    a_high, a_low, b_high, b_low = a >> half, a & low_half, b >> half, b & low_half
    first = a_high * b_low + ((a_low * b_low) >> half)
    second = a_low * b_high + (first & low_half)
    return a_high * b_high + (first >> half) + (second >> half), a * b


@kernel
def _nearest_bits(whole: np.uint64, power: int) -> int:
    """The bits of the double nearest to whole × 10^power."""
    if whole == U(0) or power < _LEAST_POWER:
        return 0
    if power > _GREATEST_POWER:
        return _INFINITY_BITS
    zeros = leading_zeros(whole)
    whole <<= zeros
    high, low = _multiply(whole, _FIVES[power - _LEAST_POWER, 0])
    if high & U(0x1FF) == U(0x1FF):
        carry = _multiply(whole, _FIVES[power - _LEAST_POWER, 1])[0]
        low += carry
        high += U(low < carry)
    shift = (high >> U(63)) + U(9)
    mantissa = np.int64(high >> shift)  # 53 bits, and one to round by
    exponent: Any = ((217706 * power) >> 16) + np.int64(shift) - np.int64(zeros) + 1077
    if exponent <= 0:
        mantissa >>= min(1 - exponent, 63)
        return int((mantissa + 1) >> 1)
    if low <= U(1) and -4 <= power <= 23 and mantissa & 3 == 1 and U(mantissa) << shift == high:
        mantissa -= 1  # a tie, which goes to the even neighbour
    # The mantissa's leading bit adds one to the exponent, or two if rounding carried.
    return int(min(((min(exponent, 2047) - 1) << 52) + ((mantissa + 1) >> 1), _INFINITY_BITS))


@helper
def _write_halfway(bits: int, digits: np.ndarray) -> tuple[int, int]:
    """Put the decimal digits of the point half way above a double into `digits`, lowest first.

    Returns their count, and the power of ten of the lowest.
    """
    field = bits >> 52
    mantissa = (bits & ((1 << 52) - 1)) | (min(field, 1) << 52)
    twos = max(field, 1) - 1076
    carry, count, factor, left = 2 * mantissa + 1, 0, 1, abs(twos)
    while True:
        at = 0
        while at < count or carry > 0:
            if at < count:
                carry += digits[at] * factor
            digits[at] = carry % 10
            carry //= 10
            at += 1
        count = at
        if left == 0:
            return count, min(twos, 0)
        factor = 1
        while left > 0 and factor < 1 << 50:
            factor *= 2 if twos > 0 else 5
            left -= 1


@kernel
def _long_bits(text: np.ndarray, start: int, stop: int, power: int, work: np.ndarray) -> int:
    """Like `_nearest_bits`, for any number of digits in `text[start:stop]`, ignoring the point."""
    while start < stop and (text[start] == _ZERO or text[start] == _POINT):
        start += 1
    whole, count = U(0), 0
    for at in range(start, stop):
        if byte_at(text, at) != _POINT:
            if count < 19:
                whole = whole * U(10) + digit_at(text, at)
            count += 1
    below = _nearest_bits(whole, power + max(count - 19, 0))
    if count <= 19 or below == _nearest_bits(whole + U(1), power + count - 19):
        return below
    left, lowest = _write_halfway(below, work)
    order = (count + power) - (left + lowest)
    while order == 0 and (left > 0 or start < stop):
        if start == stop or text[start] != _POINT:
            order = byte_at(text, start) - _ZERO if start < stop else 0
            left -= 1
            order -= byte_at(work, left) if left >= 0 else 0
        start = min(start + 1, stop)
    return below + (below & 1 if order == 0 else int(order > 0))


@kernel
def _parse_word(text: np.ndarray, start: int) -> tuple[float, int]:
    """`nan`, `inf` or `infinity`, in any case."""
    is_nan = text[start] | _LOWER_CASE == _WORDS[8]
    first, longest = (8, 3) if is_nan else (0, 8)
    length = 0
    while length < longest and text[start + length] | _LOWER_CASE == _WORDS[first + length]:
        length += 1
    if length != 3 and length != 8:
        return 0.0, NO_NUMBER
    return (np.nan if is_nan else np.inf), start + length


@helper
def parse_number(text: np.ndarray, at: int, work: np.ndarray) -> tuple[float, int]:
    """The number that starts at `text[at]`, and where it ends or else `NO_NUMBER`.

    Some byte that is no part of a number, such as a line end, must follow it in `text`.
    """
    negative = byte_at(text, at) == _MINUS
    if negative or byte_at(text, at) == _PLUS:
        at += 1
    start = at
    whole, at = append_digits(text, at, U(0))
    digits, power = at - start, 0
    if byte_at(text, at) == _POINT:
        whole, stop = append_digits(text, at + 1, whole)
        power = at + 1 - stop
        digits -= power
        at = stop
    if digits == 0:
        value, at = _parse_word(text, start)
        return (-value if negative else value), at
    stop = at
    if byte_at(text, at) | _LOWER_CASE == _E:
        sign = byte_at(text, at + 1)
        at += 2 if (sign == _MINUS) | (sign == _PLUS) else 1
        if digit_at(text, at) >= U(10):
            return 0.0, NO_NUMBER
        written = 0
        while digit_at(text, at) < U(10):
            written = min(written * 10 + byte_at(text, at) - _ZERO, 1 << 40)
            at += 1
        power += -written if sign == _MINUS else written
    if digits <= 15 and -22 <= power <= 0:
        value = np.int64(whole) / _TENS[U(-power)]
    elif digits <= 19:
        value = np.int64(_nearest_bits(whole, power)).view(np.float64)
    else:
        value = np.int64(_long_bits(text, start, stop, power, work)).view(np.float64)
    return (-value if negative else value), at


@kernel
def parse_rare_number(text: np.ndarray, at: int, work: np.ndarray) -> tuple[float, int]:
    """`parse_number` as a call, which keeps kernels small where speed does not matter."""
    return parse_number(text, at, work)
