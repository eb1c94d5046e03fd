"""Runs straight-line code on 32-bit values, to show that a pass keeps its results."""

import math
import operator
import struct
import zlib

from nvtarget import DataType, Immediate, Memory, Modifier, Op, Register

MASK, SIGN, NAN = 0xFFFFFFFF, 0x80000000, 0x7FC00000


def to_bits(value, type):
    if not type.is_float:
        return int(value) & MASK
    try:
        return NAN if math.isnan(value) else struct.unpack("<I", struct.pack("<f", value))[0]
    except OverflowError:
        return to_bits(math.copysign(math.inf, value), type)


def to_value(bits, type):
    return struct.unpack({"f": "<f", "s": "<i", "u": "<I"}[type.value[0]], struct.pack("<I", bits))[0]


def single(value):
    return to_value(to_bits(value, DataType.F32), DataType.F32)


def rcp(x):
    return math.copysign(math.inf, x) if x == 0 else 1 / x


def rsq(x):
    return math.nan if x < 0 else rcp(math.sqrt(x))


def lg2(x):
    return math.nan if x < 0 else -math.inf if x == 0 else math.log2(x)


def ex2(x):
    return math.inf if x > 128 else 2.0**x


def zero_wins(a, b):
    return 0.0 if a == 0 or b == 0 else a * b


def extreme(pick):
    """A NaN loses, and -0 is below 0."""
    return lambda *pair: pick([v for v in pair if v == v] or pair, key=lambda v: (v, math.copysign(1, v)))


def saturated(x):
    return min(x, 1.0) if x > 0 else 0.0


ARITHMETIC = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.MAD: lambda a, b, c: a * b + c,
    Op.MIN: extreme(min),
    Op.MAX: extreme(max),
    Op.SAT: saturated,
    Op.CVT: lambda a: a,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.XOR: operator.xor,
    Op.SHL: lambda a, b: a << min(b & MASK, 32),
    Op.SHLADD: lambda a, b, c: (a << min(b & MASK, 32)) + c,
    Op.SAD: lambda a, b, c: abs(a - b) + c,
    Op.RCP: rcp,
    Op.RSQ: rsq,
    Op.LG2: lg2,
    Op.PREEX2: lambda a: a,
    Op.EX2: ex2,
    Op.SQRT: lambda a: math.nan if a < 0 else math.sqrt(a),
    Op.DIV: lambda a, b: a * rcp(b) if b == 0 else a / b,
    Op.POW: math.pow,
}
# As docs/passes.md gives them.
EXPANSIONS = {
    Op.SQRT: lambda a: rcp(single(rsq(a))),
    Op.DIV: lambda a, b: a * single(rcp(b)),
    Op.POW: lambda a, b: ex2(single(zero_wins(single(lg2(a)), b))),
}
MODIFIER_OPS = {Op.ABS: Modifier.ABS, Op.NEG: Modifier.NEG, Op.NOT: Modifier.NOT}


def modified(bits, modifiers, type):
    if Modifier.ABS in modifiers:
        bits = bits & ~SIGN if type.is_float else abs(to_value(bits, type)) & MASK
    if Modifier.NEG in modifiers:
        bits = bits ^ SIGN if type.is_float else -bits & MASK
    if Modifier.SAT in modifiers:
        bits = to_bits(saturated(to_value(bits, type)), type)
    return bits ^ MASK if Modifier.NOT in modifiers else bits


def compare(condition, a, b):
    if a != a or b != b:
        return condition.value.endswith("u")
    return getattr(operator, condition.value[:2])(a, b)


def evaluate(program, seed=0, expanded=()):
    """What the program writes to memory, in order. What was never written has a value made from `seed`."""
    state, written = {}, []
    initial = [
        0,
        SIGN,
        1,
        5,
        MASK,
        NAN,
        0x3F000000,
        0x3F800000,
        0xC0400000,
        0x7F800000,
        0x12345678,
        0x7FFFFFFF,
    ]

    def place(operand):
        if isinstance(operand, Register):
            return operand.file.value, operand.number
        return operand.file.value, (operand.offset + (read(operand.index) if operand.index else 0)) & MASK

    def read(operand, type=DataType.U32):
        if isinstance(operand, Immediate):
            return modified(operand.bits(type), operand.modifiers, type)
        unwritten = initial[zlib.crc32(repr((seed, place(operand))).encode()) % len(initial)]
        return modified(state.get(place(operand), unwritten), operand.modifiers, type)

    for insn in program.instructions:
        if insn.op is Op.EXIT:
            break
        guard = insn.guard
        if guard and bool(read(guard.with_modifiers(Modifier(0)))) == bool(guard.modifiers):
            continue
        op, bits = insn.op, [read(source, insn.source_type) for source in insn.sources]
        values = [to_value(one, insn.source_type) for one in bits]
        if op in (Op.STORE, Op.EXPORT):
            result = bits[1]
        elif op in (Op.MOV, Op.LOAD, Op.VFETCH):
            result = bits[0]
        elif op in MODIFIER_OPS:
            result = modified(bits[0], MODIFIER_OPS[op], insn.type)
        elif op is Op.SET:
            result = to_bits(1.0 if insn.type.is_float else -1, insn.type) * compare(insn.comparison, *values)
        elif op is Op.SLCT:
            result = bits[0] if compare(insn.comparison, values[2], 0) else bits[1]
        else:
            function = zero_wins if insn.dnz else EXPANSIONS[op] if op in expanded else ARITHMETIC[op]
            result = to_bits(function(*values), insn.type)
        if insn.saturate:
            result = modified(result, Modifier.SAT, insn.type)
        destination = (*insn.results, *insn.sources)[0]
        state[place(destination)] = result
        if isinstance(destination, Memory):
            written.append((place(destination), result))
    return written
