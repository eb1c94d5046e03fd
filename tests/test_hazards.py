"""find_hazards and count_cycles: each rule on both sides of its boundary."""

import re

import attrs
import pytest
from recorded import needs_reference, rows

from nvtarget import Block, NvtargetError, Program, count_cycles, find_hazards, get_target, parse_program


def coded(text):
    """Lines between semicolons, each after a short code such as `s6 w0 r1 b01 n:`, where n is no yield."""
    lines = []
    for line in text.split(";"):
        short, colon, insn = line.partition(": ")
        if not colon:
            lines.append(line)
            continue
        code = {"s": "1", "w": "-", "r": "-", "b": ""} | {word[0]: word[1:] for word in short.split()}
        wait = "".join(digit if digit in code["b"] else "-" for digit in "012345")
        lines.append(
            f"[B{wait}:R{code['r']}:W{code['w']}:{'-' if 'n' in code else 'Y'}:S{code['s']:0>2}] {insn}"
        )
    return parse_program("\n".join(lines))


def hazards(program):
    return find_hazards(program, get_target("gm204"))


def mended(program, hazard):
    codes, numbers = dict(hazard.mend), iter(range(len(program.instructions)))
    return program.with_instructions(
        [
            [attrs.evolve(i, control=codes.get(next(numbers), i.control)) for i in b.instructions]
            for b in program.blocks
        ]
    )


MOV, USE, SET = "mov u32 $r0 $r1", "add f32 $r2 $r0 $r0", "set u8 $p0 lt u32 $r1 $r2"
CARRY, LOAD, CLOBBER = "add u32 { $r0 $c0 } $r1 $r2", "ld u32 $r0 l[$r1+0x0]", "mov u32 $r1 $r5"

# The least value for {} that is safe, and the rule that one less breaks.
BOUNDARIES = [
    (f"s{{}}: {MOV}; s1: {USE}", 6, "alu"),
    (f"s2: {MOV}; s{{}}: nop; s1: {USE}", 4, "alu"),
    (f"s{{}}: {MOV}; s1 w0: ld u32 $r2 l[$r0+0x0]", 6, "alu"),
    ("s{}: mov u64 $r0d 0; s1: mov u32 $r2 $r1", 6, "alu"),
    ("s{}: mov u32 $r7 0; s1 w0: texgrad 2D $r0 $s0 r___ f32 $r0 $r0d $r4", 6, "alu"),
    (f"s{{}}: brev u32 $r0 $r1; s1: {USE}", 15, "slower-than-alu"),
    (f"s{{}}: permt u32 $r0 $r1 $r2 $r3; s1: {USE}", 6, "permt"),
    (f"s{{}}: {SET}; s1: $p0 {MOV}", 13, "predicate"),
    (f"s{{}}: {CARRY}; s1: add u32 $r3 $r4 $r5 $c0", 6, "alu"),
    (f"s{{}}: {CARRY}; s1: max u32 $r3 $r4 $r5 $c0", 13, "flags-to-minmax"),
    (f"s{{}}: {CARRY}; s6: c $c0 bra BB:9", 13, "flags-to-flow"),
    (f"s{{}}: brev u32 $r0 $r1; s1: {MOV}", 10, "slower-than-alu"),
    (f"s{{}}: {MOV}; s1: {MOV}", 1, "alu"),
    (f"s{{}}: brev u32 $r0 $r2; s1 w0: {LOAD}", 9, "slower-than-alu"),
    (f"s{{}}: {SET}; s1 w0: set u8 $p0 lt f64 $r2d $r4d", 13, "predicate"),
    (f"s{{}}: $p0 {MOV}; s1: $p0 {USE}", 6, "alu"),
    (f"s{{}}: $p0 {MOV}; s1: not $p1 {USE}", 6, "alu"),
    (f"s{{}}: $p0 {MOV}; s1: not $p0 quadop f32 $r2 $r0 $r0", 6, "alu"),
    (f"s{{}}: $p0 {MOV}; s1 w0: not $p0 tex 1D $r0 $s0 r___ f32 $r2 $r0", 6, "alu"),
    (f"s{{}}: $p0 brev u32 $r0 $r1; s13: {SET}; s1: not $p0 {USE}", 2, "slower-than-alu"),
    (f"s{{}} w0: {LOAD}; b0: {USE}", 2, "barrier-delay"),
    (f"s{{}} r0 w1: {LOAD}; b0: {CLOBBER}", 2, "barrier-delay"),
    (f"s{{}}: {SET}; s6: $p1 bra BB:2; BB:1; s15: nop; BB:2; s1: $p0 {MOV}", 7, "predicate"),
    (f"BB:0; s1: $p0 {MOV}; s{{}}: {SET}; s6: $p1 bra BB:0", 7, "predicate"),
    (f"s{{}}: nop; s12 n: {MOV}; s1: {USE}", 0, None),
    (f"s12 n: {SET}; s{{}}: nop; s1: $p0 {MOV}", 7, "predicate"),
    (f"s11 n: {SET}; s{{}}: nop; s1: $p0 {MOV}", 2, "predicate"),
    *[(f"s{{}}: {insn}", 15, "drain") for insn in ("exit", "bar sync u32 # 0 0", "membar")],
    *[
        (f"s{{}}: {insn}", 13, "warp-state")
        for insn in ("call BUILTIN:0", "discard", "quadon u32 $r0", "quadpop", "brkpt")
    ],
    *[(f"s{{}}: {insn}", 6, "jump") for insn in ("bra BB:9", "break", "cont", "join", "ret")],
    (f"s{{}}: join {MOV}", 6, "join-prefix"),
    ("s{} r0: cctl iv - # g[$r0d+0x0]", 5, "cctl"),
]


@pytest.mark.parametrize(("text", "least", "rule"), BOUNDARIES)
def test_boundary(text, least, rule):
    assert hazards(coded(text.replace("{}", str(least)))) == []
    if least:
        program = coded(text.replace("{}", str(least - 1)))
        (hazard,) = hazards(program)
        assert (hazard.severity, hazard.rule, hazard.needed - hazard.found) == ("error", rule, 1)
        assert len(hazard.mend) == 1 and hazards(mended(program, hazard)) == []


EXPORT = "export u32 # o[0x0] $r1"

# A program with a gap; what makes it safe; and what leaves one hazard, if anything is given.
CASES = [
    (f"s2 w0: {LOAD}; {{}}: {USE}", "b0", "b1"),
    (f"s2 {{}}: {LOAD}; b0: {USE}", "w0", "r0"),
    (f"s2 w0: {LOAD}; {{}}: mov u32 $r0 0", "b0", "s1"),
    (f"s2 w0: {LOAD}; s15 {{}}: $p0 exit", "b0", "b1"),
    (f"s2 w0 r1: {LOAD}; {{}}: {CLOBBER}", "b1", "b2"),
    (f"s2 w0 r1: {LOAD}; {{}}: {CLOBBER}", "b0", "b2"),
    (f"s2 {{}}: st u32 # l[0x0] $r1; b0: {CLOBBER}", "r0", "w0"),
    (f"s2 r0: {EXPORT}; s15 {{}}: exit", "b0", "b1"),
    ("s2: st u32 # l[0x0] $r1; s15: exit{}", "", None),
    (f"s2 w0: $p0 ld u32 $r0 l[0x0]; s1: {SET}{{}}", "", None),
    (f"s2 w0: $p0 {LOAD}; {{}}: not $p0 {USE}", "b0", "s1"),
    (f"s1: $p0 {MOV}; s1: not $p0 {USE}{{}}", "", None),
    ("s1: mov u32 $r255 $r1; s1: set u8 $p7 lt u32 $r255 $r1; s1: $p7 mov u32 $r0 $r255{}", "", None),
    (f"s1 w0: {LOAD}; s2 w0: ld u32 $r3 l[0x0]; {{}}: {USE}; s1: mov u32 $r4 $r3", "b0", None),
    (f"s5 {{}}: cctl iv - # g[$r0d+0x0]; b0: {CLOBBER}", "r0", "r1"),
    (f"s15 {{}}: fma u32 $r0 $r1 $r1 $r1; b0: {USE}", "w0", ""),
    *[(f"s2 w0: {LOAD}; s13: {{}}call BUILTIN:{n}; s1: {USE}", "", "$p0 ") for n in (0, 1, 3)],
    (f"s2 w0: {LOAD}; s13 {{}}: call BUILTIN:2", "b0", None),
    (f"s2 r0: {EXPORT}; s13 {{}}: call BUILTIN:2", "b0", "b1"),
    (f"s2 w0: {LOAD}; s6: $p0 bra BB:2; BB:1; b0: nop; BB:2; {{}}: {USE}", "b0", "s1"),
    (f"s2 w0: {LOAD}; s6: {{}}bra BB:2; BB:1; s1: {USE}; BB:2; s1: nop", "", "$p0 "),
    (f"BB:0; -> BB:{{}}; s2 w0: {LOAD}; s6: break; BB:1; s1: nop; s6: ret; BB:2; s1: {USE}", "1", "2"),
    (f"BB:0; {{}}: {USE}; s2 w0: {LOAD}; s6: $p0 bra BB:0", "b0", "s1"),
    (f"{{}}: {MOV}; s1 w0: tex 1D $r0 $s0 r___ f32 $r2 $r3", "s1", "s0"),
    (f"s0: {MOV}; s1 w0: rcp f32 $r2 $r3{{}}", "", None),
]


@pytest.mark.parametrize(("text", "safe", "unsafe"), CASES)
def test_case(text, safe, unsafe):
    assert hazards(coded(text.replace("{}", safe))) == []
    if unsafe is not None:
        program = coded(text.replace("{}", unsafe))
        (hazard,) = hazards(program)
        assert hazard.severity == ("warning" if unsafe == "s0" else "error")
        assert hazards(mended(program, hazard)) == []


def test_a_finding_names_both_ends():
    (hazard,) = hazards(coded(f"s4: {MOV}; s1: {USE}"))
    assert (str(hazard.producer)[22:], hazard.register, hazard.found, hazard.needed) == (MOV, "$r0", 4, 6)
    assert str(hazard) == (
        "<text>:2:1: error: add reads $r0 4 cycles after the mov at line 1 writes it, and needs 6: "
        "give line 1 the code [B------:R-:W-:Y:S06] [alu]"
    )


def test_a_long_stall_is_mended_by_yielding():
    program = coded(f"s13 n: {SET}; s1: $p0 {MOV}")
    assert mended(program, *hazards(program)) == coded(f"s13: {SET}; s1: $p0 {MOV}")


RELEASES = [
    ("w0", LOAD, 32),
    ("r0", LOAD, 10),
    ("w0", "shfl idx f64 $r0d $r2d 0 0", 32),
    ("w0", "mul f64 $r0d $r2d $r4d", 48),
    ("w0", "fma s32 $r0 $r1 $r2 $r3", 86),
    ("w0", "rcp f32 $r0 $r1", 15),
]


@pytest.mark.parametrize(("barrier", "insn", "cycles"), RELEASES)
def test_release(barrier, insn, cycles):
    assert count_cycles(coded(f"s2 {barrier}: {insn}; s3 b0: nop"), get_target("gm204")) == cycles + 3


def test_a_shared_barrier_is_released_by_the_slowest():
    program = coded(f"w0: {LOAD}; s2 w0: rcp f32 $r4 $r5; s13 n b0: nop")
    assert count_cycles(program, get_target("gm204")) == 32 + 6


@pytest.mark.parametrize("function", [find_hazards, count_cycles])
@pytest.mark.parametrize(
    ("text", "chip", "message"),
    [
        (f"s1: {MOV}", "gk104", "begin with Maxwell"),
        ("s1: mov u32 $r0 neg %r1", "gm204", "%r1 is a virtual register"),
        (f"s1: {MOV}; {USE}", "gm204", f"`{USE}` has no control code"),
        (MOV, "gm204", "schedule it first"),
    ],
)
def test_bad_input(function, text, chip, message):
    with pytest.raises(NvtargetError, match=re.escape(message)):
        function(coded(text), get_target(chip))


def test_an_empty_program():
    assert (hazards(Program([Block([])])), count_cycles(Program([]), get_target("gm204"))) == ([], 0)


@needs_reference
@pytest.mark.parametrize("name", ["programs-maxwell", "hazard-cases"])
def test_recorded(name):
    for row in rows(name):
        program = parse_program(row["coded"])
        assert any(hazard.severity == "error" for hazard in hazards(program)) == row["hazards"], row["name"]
        if "cycles" in row:
            assert count_cycles(program, get_target(row["chip"])) == row["cycles"], row["name"]
