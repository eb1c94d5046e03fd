"""Building the IR in Python."""

import copy
import math
import pickle

import attrs
import pytest
from hypothesis import given
from strategies import controls, instructions

from nvtarget import (
    Block,
    Condition,
    ControlCode,
    DataFile,
    DataType,
    Edge,
    Immediate,
    Instruction,
    Location,
    Memory,
    Modifier,
    NvtargetError,
    Op,
    Program,
    Register,
    Special,
    Stage,
    Texture,
    parse_instruction,
    parse_program,
)
from nvtarget.ir.instruction import shape_of, with_control

F32, U32, CONST = DataType.F32, DataType.U32, DataFile.MEMORY_CONST
x, y, z = (Register(n, virtual=True) for n in range(3))


def test_building_is_parsing():
    mul = Instruction(Op.MUL, F32, [z], [-x, y])
    assert repr(mul) == "<Instruction mul f32 %r2 neg %r0 %r1>"
    half = mul.with_source(1, Immediate(0.5))
    assert half.sources == (-x, Immediate(0.5)) and mul.sources == (-x, y)
    spellings = [
        parse_instruction(f"mul f32 %r2 neg %r0 {text}") for text in ("0.5", "0.500000", "0x3f000000")
    ]
    assert {half, *spellings} == {half}


def test_modifiers_compose():
    twice = -x
    assert (-twice, abs(-x), ~~x) == (x, abs(x), x)
    assert (-abs(x)).modifiers == Modifier.NEG | Modifier.ABS
    assert str(~-abs(Memory(CONST, 0x10, bank=1))) == "not neg abs c1[0x10]"


def test_immediates_differ_by_kind_and_sign():
    assert len({Immediate(0), Immediate(0.0), Immediate(-0.0), Immediate(1), Immediate(1.0)}) == 5
    assert Immediate(math.nan) == Immediate(math.nan)


@pytest.mark.parametrize(
    ("immediate", "type", "bits"),
    [
        (Immediate(1.0), DataType.F16, 0x3C00),
        (Immediate(1.0), DataType.F64, 0x3FF << 52),
        (Immediate(-0.0), F32, 1 << 31),
        (Immediate(1e-60), F32, 0),
        (Immediate(0), F32, 0),
        (Immediate(0.0), U32, 0),
        (Immediate(-1), DataType.S16, 0xFFFF),
        (Immediate.from_bits(7), F32, 7),
    ],
)
def test_bits(immediate, type, bits):
    assert immediate.bits(type) == bits


@pytest.mark.parametrize(
    ("text", "reads", "writes"),
    [
        ("not $p1 ld b128 { $r4q $p0 } g[$r2d+0x0]", "$p1 $r2 $r3", "$p0 $r4 $r5 $r6 $r7"),
        ("mov u16 o[$a1+0x0] neg $r3h", "$a1 $r3", ""),
        ("add f64 %r1d %r2d abs %r2d", "%r2d", "%r1d"),
        ("texgrad 2D $r0 $s0 r___ f32 $r0 $r1 $r4", "$r1 $r4 $r5 $r6 $r7", "$r0"),
    ],
)
def test_reads_and_writes(text, reads, writes):
    insn = parse_instruction(text)
    assert (sorted(map(str, insn.reads)), sorted(map(str, insn.writes))) == (reads.split(), writes.split())


def test_renaming_reaches_every_register():
    insn = parse_instruction("not %p1 add f32 %r2 neg %r0 c0[%r0+0x4]")
    new = {
        x: Register(5),
        z: Register(6),
        Register(1, DataFile.PREDICATE, virtual=True): Register(0, DataFile.PREDICATE),
    }
    assert str(insn.with_registers(new)) == "not $p0 add f32 $r6 neg $r5 c0[$r5+0x4]"


def test_location_is_kept_but_does_not_count():
    bare = Instruction(Op.MOV, U32, [x], [y])
    placed = attrs.evolve(bare, location=Location("a.ir", 3, 1))
    assert placed == bare and hash(placed) == hash(bare)
    assert placed.with_source(0, z).location.line == 3


def test_values_are_immutable():
    insn = parse_instruction("mov u32 $r0 $r1")
    for value, field in ((insn, "op"), (Instruction(Op.NOP), "op"), (x, "number"), (Block([insn]), "label")):
        with pytest.raises(AttributeError):
            setattr(value, field, None)


@given(instructions())
def test_every_field_survives_copying(insn):
    copies = [
        attrs.evolve(insn),
        copy.deepcopy(insn),
        pickle.loads(pickle.dumps(insn)),
        with_control(insn, insn.control),
    ]
    for other in copies:
        assert type(other) is Instruction and other == insn and str(other) == str(insn)
        assert other._shape is insn._shape


def test_programs_print_and_read_back():
    loop = Instruction(Op.BRA, guard=~Register(0, DataFile.PREDICATE), target="BB:0")
    program = Program(
        [Block([loop], edges=[Edge("BB:0", "back")]), Block([Instruction(Op.EXIT)], "BB:1")], Stage.VERTEX
    )
    assert str(program).splitlines() == [
        "shader: MESA_SHADER_VERTEX",
        "MAIN:-1 ()",
        "BB:0 (1 instructions)",
        " -> BB:0 (back)",
        "  0: not $p0 bra BB:0",
        "BB:1 (1 instructions)",
        "  1: exit - #",
    ]
    assert parse_program(str(program)) == program == pickle.loads(pickle.dumps(program))


@given(controls)
def test_control_bits_round_trip(code):
    assert ControlCode.from_bits(code.bits) == code


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Instruction("add", F32, [z], [x, y]), "did you mean Op.ADD"),
        (lambda: Instruction(Op.ADD, "f32", [z], [x, Immediate(1.0)]), "type must be of type DataType"),
        (lambda: Instruction(Op.ADD, F32, z, [x, y]), "results must be a sequence"),
        (lambda: Instruction(Op.ADD, F32, [z], [x, 1.0]), "expected an operand"),
        (lambda: Instruction(Op.ADD, F32, [z], [x, Instruction(Op.NOP)]), "operand"),
        (lambda: Instruction(Op.ADD, F32, [z], [x, Immediate(1)]), "takes a float"),
        (lambda: Instruction(Op.ADD, U32, [z], [x, Immediate(1.0)]), "takes an integer"),
        (lambda: Instruction(Op.ADD, U32, [z], [x, Immediate(1 << 32)]), "does not fit"),
        (lambda: Instruction(Op.ADD, F32, [z], [x, Immediate(1e39)]), "does not fit"),
        (lambda: Instruction(Op.ADD, F32, [-z], [x, y]), "a result cannot"),
        (lambda: Instruction(Op.ADD, F32, subops=["cas"]), "no sub-op"),
        (lambda: Instruction(Op.JOIN, subops=["abs"]), "no sub-op"),
        (lambda: Instruction(Op.ATOM, U32, subops="cas"), "subops must be a sequence"),
        (lambda: Instruction(Op.ADD, F32, guard=-x), "a guard is a register"),
        (lambda: Instruction(Op.ADD, F32, guard_condition=Condition.EQ), "guard must be"),
        (lambda: Instruction(Op.ADD, F32, target="BB:1"), "only a flow op"),
        (lambda: Instruction(Op.ADD, F32, texture=Texture()), "takes no texture"),
        (lambda: Instruction(Op.SET, U32, comparison="lt"), "Condition.LT"),
        (lambda: Instruction(Op.NOP, control=0x102), "control must be"),
        (lambda: Instruction(Op.MOV, U32, [x], [y]).with_source(-1, z), "no source -1"),
        (lambda: Instruction(Op.MOV, U32, [x], [y]).with_source(0, 3), "expected an operand"),
        (lambda: Instruction(Op.NOP).with_registers(None), "expected a mapping"),
        (lambda: Program([]).with_instructions(None), "must be a sequence"),
        (lambda: Register(-1), "number must be from 0"),
        (lambda: Register(0, CONST), "holds no registers"),
        (lambda: Memory(DataFile.GPR), "is not memory"),
        (lambda: Memory(CONST, 1.5), "offset must be of type int"),
        (lambda: Memory(DataFile.SHADER_INPUT, bank=1), "only constants"),
        (lambda: Immediate(True), "of type int"),
        (lambda: Immediate("1"), "an int or a float"),
        (lambda: Immediate.from_bits(-1), "from 0"),
        (lambda: Special("clock"), "SystemValue.CLOCK"),
        (lambda: ControlCode(16), "stall must be from 0 to 15"),
        (lambda: ControlCode(wait=[6]), "barrier must be from 0 to 5"),
        (lambda: Block(["exit"]), "of type Instruction"),
        (lambda: Program([Block([]), Block([])]), "2 blocks have the label BB:0"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(NvtargetError, match=message):
        build()


@pytest.mark.parametrize(
    ("text", "change", "expected"),
    [
        ("1.5", {"value": 2.5}, "2.5"),
        ("0.003906", {"value": 0.5}, "0.5"),
        ("0.003906", {"modifiers": Modifier.NEG}, "neg 0.003906"),
        ("0x3f800000", {"value": 1}, "0x00000001"),
        ("0x10", {"raw": False}, "16"),
        ("0.0", {"value": -0.0}, "-0.0"),
    ],
)
def test_an_immediate_is_spelled_as_written_only_while_that_is_its_value(text, change, expected):
    assert str(attrs.evolve(parse_instruction(f"mov f32 $r0 {text}").sources[0], **change)) == expected


@pytest.mark.parametrize("flag", ["saturate", "ftz", "dnz", "join", "exit"])
@pytest.mark.parametrize("value", ["no", 1, 0, None])
def test_a_flag_must_be_a_bool_even_when_its_shape_is_known(flag, value):
    for known in (True, False):
        Instruction(Op.NOP, **{flag: known})
    with pytest.raises(NvtargetError, match=f"{flag} must be of type bool"):
        Instruction(Op.NOP, **{flag: value})


@pytest.mark.parametrize(
    "build", [Register, Immediate, lambda n, **rest: Memory(DataFile.MEMORY_LOCAL, n, **rest)]
)
def test_modifiers_must_be_flags(build):
    with pytest.raises(NvtargetError, match="modifiers must be of type Modifier"):
        build(0, modifiers=[Modifier.NEG])


def test_a_negative_index_and_a_padded_label_read_back():
    place = Memory(DataFile.MEMORY_CONST, 0x10, index=Immediate(-1), second_index=Immediate(-2))
    load = Instruction(Op.LOAD, DataType.U32, [Register(0)], [place])
    assert parse_instruction(str(load)) == load
    assert Instruction(Op.BRA, target="BB:00") == parse_instruction("bra BB:0")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ld u64 $r0d g[$r2d+0x0]", "ld u64 $r4d g[$r6d+0x0]"),
        ("not $p0 mul u32 $r0 u16 neg $r1l $r2h", "not $p4 mul u32 $r4 u16 neg $r5l $r6h"),
        ("texgrad 2D $r0 $s0 r___ f32 $r0 $r2d $r4", "texgrad 2D $r0 $s0 r___ f32 $r4 $r6d $r8"),
    ],
)
def test_registers_can_be_renamed_as_reads_and_writes_have_them(text, expected):
    insn = parse_instruction(text)
    names = {old: Register(old.number + 4, old.file) for old in insn.reads | insn.writes}
    assert str(insn.with_registers(names)) == expected


def test_renaming_cannot_tear_a_run_apart():
    with pytest.raises(NvtargetError, match=r"\$r2d cannot become \$r6, \$r3"):
        parse_instruction("ld u64 $r0d g[$r2d+0x0]").with_registers({Register(2): Register(6)})


@pytest.mark.parametrize(
    ("numbered", "named"),
    [
        ("ld (SUBOP:1)", "ld lock"),
        ("bar (SUBOP:3)", "bar red or"),
        ("xmad (SUBOP:81)", "xmad psl cbcc h0 h1"),
    ],
)
def test_a_subop_is_one_thing_by_number_and_by_name(numbered, named):
    first, second = (shape_of(parse_instruction(f"{op} u32 $r0 $r1")) for op in (numbered, named))
    assert first.subop_number == second.subop_number and first.effect is second.effect
    assert {word for word in first.subops if word[0] != "("} == second.subops - {"h0", "h1", "h0_src0"}
