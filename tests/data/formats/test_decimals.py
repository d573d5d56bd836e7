import math
import random
import struct
from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlbench
from mlbench.data.formats.decimals import WORK_BYTES, parse_rare_number
from tests.data.helping import bits

HARD = [
    *("0", "-0", "-0.0e5", "1.", ".5", "+7", "1E5", "1e+22", "1e23", "8.5e-23", "0e999999999999"),
    *("9007199254740993", "9007199254740995", "9007199254740993.00000000000000000001"),
    *("18446744073709551615", "18446744073709551616", "9999999999999999999", "0.1" + "0" * 900),
    *("2.2250738585072011e-308", "2.2250738585072014e-308", "4.9e-324", "2.4703282292062327e-324"),
    *("2.4703282292062328e-324", "1e-400", "1.7976931348623158e308", "1.7976931348623159e308"),
    *("1e999", "-1e99999999999999999999999", "0." + "0" * 500 + "1e501", "1" + "0" * 400 + "e-400"),
    *("inf", "-Infinity", "+INF", "nan", "NaN"),
]


def parse(text):
    line = np.frombuffer(bytearray(f"{text}\n".encode()), np.uint8)
    value, end = parse_rare_number(line, 0, np.empty(WORK_BYTES, np.uint8))
    return value if end == len(text) else None


def random_double(rng):
    exponent = rng.choice([0, 1, 2046, rng.randrange(2047), rng.randrange(1000, 1100)])
    fraction = rng.choice([rng.getrandbits(52), rng.getrandbits(4), 2**52 - 2])
    return struct.unpack("d", struct.pack("Q", exponent << 52 | fraction))[0]


def awkward_decimals(count, seed=0):
    rng = random.Random(seed)
    with localcontext(prec=2000):
        for _ in range(count):
            value = random_double(rng)
            halfway = (Decimal(value) + Decimal(math.nextafter(value, math.inf))) / 2
            yield from (repr(value), f"{value:.17g}", f"{halfway:e}", f"{halfway:f}")
            yield f"{halfway:.{rng.randrange(15, 40)}e}"
            nudge = rng.choice([-1, 1]) * Decimal(10) ** -rng.randrange(18, 900)
            yield f"{halfway * (1 + nudge):e}"
            digits = str(rng.getrandbits(rng.randrange(1, 90)))
            point = rng.randrange(len(digits) + 1)
            yield f"-{digits[:point]}.{digits[point:]}" + rng.choice(
                ["", f"e{rng.randint(-350, 320)}"]
            )


@pytest.mark.parametrize("text", HARD, ids=lambda text: text[:30])
def test_hard_cases_equal_float(text):
    assert bits([parse(text)]) == bits([float(text)])


@given(st.integers(), st.text("0123456789", max_size=30), st.integers(-360, 330))
def test_any_decimal_equals_float(whole, fraction, exponent):
    text = f"{whole}.{fraction}e{exponent}"
    assert bits([parse(text)]) == bits([float(text)])


@pytest.mark.parametrize(
    "text",
    ["", "-", ".", "e5", "1e", "1e+", "1f", "0x1p3", "1_0", "1.2.3", "--1", "infi", ".inf", "na"],
)
def test_other_spellings_are_not_numbers(text):
    assert parse(text) is None


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("a.svm", "", "{0} 1:{0}"),
        ("a.arff", "@relation r\n@attribute a real\n@attribute b real\n@data\n", "{0},{0}"),
        ("a.csv", "a,b\n", "{0},{0}"),
    ],
    ids=["libsvm", "arff", "csv"],
)
def test_every_reader_rounds_as_float_does(write, name, header, row):
    texts = [*HARD, *awkward_decimals(1500)]
    data = mlbench.load(write(name, header + "\n".join(map(row.format, texts))))
    assert bits(data.y) == bits([float(text) for text in texts])
    assert bits(data.X) == bits([[float(text)] for text in texts])
