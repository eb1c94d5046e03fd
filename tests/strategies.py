"""Hypothesis strategies for any instruction that can be built, however odd."""

from hypothesis import strategies as st

from nvtarget import (
    Condition,
    ControlCode,
    DataFile,
    DataType,
    Immediate,
    Instruction,
    Memory,
    Modifier,
    Op,
    Register,
    Rounding,
    Special,
    SystemValue,
    Texture,
)
from nvtarget.ir.operands import MEMORY_LETTERS, REGISTER_LETTERS
from nvtarget.ops import FLOW_OPS, TEXTURE_OPS, TEXTURE_TARGETS, signature

BUSY_OPS = [Op.ADD, Op.SUB, Op.MUL, Op.MAD, Op.AND, Op.SET, Op.SHL, Op.XMAD, Op.LOAD, Op.CVT, Op.RCP]

modifiers = st.sampled_from([Modifier(0)] * 16 + [Modifier(n) for n in range(16)])
files = st.sampled_from([DataFile.GPR] * 6 + list(REGISTER_LETTERS))
widths = st.sampled_from([{}] * 4 + [{"count": n} for n in (2, 3, 4)] + [{"half": half} for half in "lhs"])
registers = st.builds(
    lambda number, file, virtual, width: Register(number, file, virtual=virtual, **width),
    st.integers(0, 300),
    files,
    st.booleans(),
    widths,
)
offsets = st.sampled_from([0, 4, 6, 0xFE, 0x100, 0x1FC, 0x200, 0x7FFC, 0x8000, -4]) | st.integers(-999, 99999)
memories = st.builds(
    Memory,
    st.sampled_from([DataFile.MEMORY_CONST] * 4 + list(MEMORY_LETTERS)),
    offsets,
    index=st.none() | st.none() | registers,
    second_index=st.sampled_from([None] * 5 + [Register(2), Immediate(3)]),
)
specials = st.builds(Special, st.sampled_from(SystemValue), st.integers(0, 3)) | st.just(Special("MACTIVE"))
barriers = st.none() | st.integers(0, 5)
controls = st.builds(
    ControlCode,
    st.integers(0, 15),
    yields=st.booleans(),
    write_barrier=barriers,
    read_barrier=barriers,
    wait=st.sets(st.integers(0, 5)),
)


def immediates(type):
    width = min(8 * type.size, 64) or 64
    edges = [
        bits for bits in (0, 1, 0xFFF, 0x1000, 0xFFFF, 0x7FFFF, 0x80000, 0x3F800000) if not bits >> width
    ]
    raw = st.builds(Immediate.from_bits, st.sampled_from(edges) | st.integers(0, (1 << width) - 1))
    if type.is_float:
        return raw | st.builds(Immediate, st.floats(width=width) | st.sampled_from([0.1, 0.003906, 1e-60]))
    return raw | st.builds(Immediate, st.integers(-1 << width - 1, (1 << width) - 1))


def operands(type):
    plain = st.one_of(registers, registers, memories, immediates(type), specials)
    return st.builds(lambda operand, some: operand.with_modifiers(some), plain, modifiers)


def seldom(strategy, usual=None):
    return st.integers(0, 3).flatmap(lambda roll: strategy if roll == 3 else st.just(usual))


@st.composite
def instructions(draw, least_sources=0):
    op = draw(st.sampled_from(BUSY_OPS) | st.sampled_from(Op))
    type = draw(st.sampled_from([DataType.F32, DataType.U32]) | st.sampled_from(DataType))
    source_type = draw(seldom(st.sampled_from(DataType), type))
    guard = draw(seldom(registers))
    condition = draw(st.none() | st.sampled_from(Condition)) if guard else None
    textures = st.builds(
        Texture,
        st.sampled_from(sorted(TEXTURE_TARGETS)),
        st.integers(0, 9),
        component=st.sampled_from(["", "g"]),
    )
    return Instruction(
        op,
        type,
        draw(st.lists(registers | registers | memories, max_size=2)),
        draw(st.lists(operands(source_type), min_size=least_sources, max_size=4)),
        source_type=source_type,
        saturate=draw(seldom(st.just(True), False)),
        guard=~guard if guard and not condition and draw(st.booleans()) else guard,
        guard_condition=condition,
        comparison=draw(seldom(st.sampled_from(Condition))),
        rounding=draw(seldom(st.sampled_from(Rounding))),
        subops=draw(st.lists(st.sampled_from([*list(signature(op).words), "(SUBOP:1)"]), max_size=3)),
        ftz=draw(st.booleans()),
        post_multiply=draw(seldom(st.integers(-3, 3), 0)),
        texture=draw(st.none() | textures) if op in TEXTURE_OPS else None,
        target=draw(st.sampled_from([None, "BB:3", "BUILTIN:0"])) if op in FLOW_OPS else None,
        join=draw(seldom(st.just(True), False)),
        exit=draw(seldom(st.just(True), False)),
        control=draw(seldom(controls)),
    )
