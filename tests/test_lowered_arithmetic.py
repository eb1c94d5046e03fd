"""Division, remainders and products are exact once lowered, at the edges too."""

import math
import random

import arithmetic
import pytest
from arithmetic import to_bits, to_value
from compiled import finished, read
from evaluator import evaluate

from nvtarget import (
    DataType,
    Op,
    get_target,
    legalize,
)

F32, WORD = DataType.F32, 0xFFFFFFFF
EDGES = [
    0,
    1,
    2,
    3,
    7,
    0xFFFF,
    0x10000,
    0xFFFFFF,
    0x1000001,
    0x7FFFFFFF,
    0x80000000,
    0x80000001,
    WORD - 1,
    WORD,
]


def binary(chip, line):
    """A function of two words, computed by what `line` compiles to. It reads %r0 and %r1, and gives %r2."""
    text = f"ld u32 %r0 c0[0x0]; ld u32 %r1 c0[0x4]; {line}; export u32 # o[0x0] %r2"
    program = finished(read(text), get_target(chip))
    return lambda a, b=0: evaluate(program, given={("const0", 0): a, ("const0", 4): b})[0][1]


def divided(op, type, a, b):
    """By C's rule, and independently of the evaluator."""
    a, b = (to_value(x, DataType(type)) for x in (a, b))
    quotient = -1 if b == 0 else a // b if (a < 0) == (b < 0) else -(-a // b)
    return (quotient if op == "div" else a - quotient * b) & WORD


def near_multiples(rng, divisor):
    multiple = rng.randrange(WORD // divisor + 1) * divisor
    return [(multiple + step) & WORD for step in (-1, 0)] + [WORD // divisor * divisor - 1]


@pytest.mark.parametrize("chip", ["g80", "gm107"])
@pytest.mark.parametrize("op", ["div", "mod"])
@pytest.mark.parametrize("type", ["u32", "s32"])
def test_division_is_exact(chip, op, type):
    run = binary(chip, f"{op} {type} %r2 %r0 %r1")
    for a in EDGES:
        for b in EDGES:
            assert run(a, b) == divided(op, type, a, b), (a, b)


@pytest.mark.parametrize("units", [-2, 2])
def test_division_is_exact_with_an_inexact_reciprocal(monkeypatch, units):
    monkeypatch.setitem(arithmetic.FLOAT, Op.RCP, lambda x: to_value(to_bits(1 / x, F32) + units, F32))
    run, rng = binary("gf100", "div u32 %r2 %r0 %r1"), random.Random(0)
    for b in EDGES[1:] + [rng.getrandbits(rng.randint(1, 32)) or 1 for _ in range(100)]:
        for a in near_multiples(rng, b):
            assert run(a, b) == a // b, (a, b)


@pytest.mark.parametrize("op", ["div", "mod"])
@pytest.mark.parametrize("type", ["u32", "s32"])
def test_division_by_a_constant_is_exact_and_needs_no_reciprocal(op, type):
    rng = random.Random(0)
    for n, b in enumerate([*EDGES, 5, 10, 14, 641, 1000, WORD - 6, WORD - 7]):
        line, chip = f"mov u32 %r3 {b:#x}; {op} {type} %r2 %r0 %r3", ["gf100", "g80"][n % 2]
        assert "rcp" not in str(legalize(read(f"{line}; export u32 # o[0x0] %r2"), get_target(chip)))
        run = binary(chip, line)
        for a in EDGES + near_multiples(rng, b or 1):
            assert run(a) == divided(op, type, a, b), (a, b)


@pytest.mark.parametrize("type", ["u32", "s32"])
def test_products_from_halves(type):
    low, high = (binary("g80", f"mul {word} {type} %r2 %r0 %r1") for word in ("", "(SUBOP:1)"))
    for a in EDGES:
        for b in [*EDGES[3::2], 0x89ABCDEF]:
            product = to_value(a, DataType(type)) * to_value(b, DataType(type))
            assert (low(a, b), high(a, b)) == (product & WORD, product >> 32 & WORD)


@pytest.mark.parametrize("chip", ["g80", "gm107"])
def test_float_remainder(chip):
    run = binary(chip, "mod f32 %r2 %r0 %r1")
    pairs = [(41.0, 41.0), (5.5, 2.0), (-5.5, 2.0), (5.5, -2.0), (-6.0, 3.0), (0.0, 1.0), (0.25, 8.0)]
    for a, b in pairs + [(to_value(to_bits(3.0 * n, F32) - 1, F32), n) for n in map(float, range(1, 30))]:
        assert run(to_bits(a, F32), to_bits(b, F32)) == to_bits(math.fmod(a, b), F32), (a, b)
