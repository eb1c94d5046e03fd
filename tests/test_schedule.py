"""schedule: safe, faithful, and fast."""

import re
from statistics import geometric_mean

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recorded import ROOT, needs_reference, rows

from nvtarget import (
    NvtargetError,
    Op,
    count_cycles,
    find_hazards,
    get_target,
    parse_instruction,
    parse_program,
    schedule,
)

GM204 = get_target("gm204")
SLOW = ROOT / "tests" / "cases" / "slow.yaml"

# The rules of reordering, written again from their specification, and on the text of instructions.
FLOW = "bra|call|ret|cont|break|preret|precont|prebreak|brkpt|joinat|join"
FENCE = rf"\b({FLOW}|exit|discard|quadon|quadpop|bar|membar|nop|CLOCK)\b"
EFFECT = r"\b(st|export|atom|cctl|emit|restart|sust.|sured.)\b"
READ = r"\b([gslob]\[|suld|tex(?!bar))"
VOLATILE = r"\b([gb]\[|suld)"


def traits(insn):
    found = [bool(re.search(pattern, str(insn))) for pattern in (FENCE, EFFECT, READ, VOLATILE)]
    reads, writes = (
        {str(r) for r in registers} - {"$r255", "$p7"} for registers in (insn.reads, insn.writes)
    )
    return *found, reads | writes, writes


def ordered(a, b):
    fence, effect, read, volatile, touched, written = zip(a, b, strict=True)
    if any(fence) or all(volatile) or (any(effect) and all(map(max, effect, read))):
        return True
    return bool(written[0] & touched[1] or written[1] & touched[0])


def assert_faithful(program, scheduled, target):
    assert find_hazards(scheduled, target) == []
    for old, new in zip(program.blocks, scheduled.blocks, strict=True):
        assert (old.label, old.edges) == (new.label, new.edges)
        assert all(i.control.yields and i.control.stall and not i.control.reuse for i in new.instructions)
        originals = {insn.location: attrs.evolve(insn, control=None) for insn in old.instructions}
        moved = [i for i in new.instructions if attrs.evolve(i, control=None) == originals[i.location]]
        assert sorted({insn.location for insn in moved}) == list(originals)
        assert target is not GM204 or len(new.instructions) == len(old.instructions)
        before = []
        for insn in moved:
            line, own = insn.location.line, traits(insn)
            assert not any(ordered(other, own) for other_line, other in before if other_line > line), insn
            before.append((line, own))


def registers(step):
    return st.integers(0, 11 // step).map(lambda n: f"$r{n * step}" + {1: "", 2: "d", 4: "q"}[step])


HOLES = {
    "R": registers(1) | st.sampled_from(["$r255", *[f"$r{n}" for n in range(12, 24)]]),
    "D": registers(2),
    "Q": registers(4),
    "P": st.sampled_from(["$p0", "$p1", "$p7"]),
    "L": st.integers(0, 5).map("BB:{}".format),
}
FORMS = [
    *["add f32 R R R", "mov u32 R R", "brev u32 R R", "set u8 P lt u32 R R", "selp u32 R R R P"] * 2,
    *["add u32 { R $c0 } R R", "add u32 R R R $c0", "max u32 R R R $c0", "quadop f32 R R R"],
    *[
        "ld u32 R c0[R+0x0]",
        "ld b128 Q g[D+0x0]",
        "ld lock u32 { R P } s[0x0]",
        "rcp f32 R R",
        "mul u32 R R R",
    ]
    * 2,
    *["tex 2D $r0 $s0 rgba f32 Q D", "texgrad 2D $r0 $s0 r___ f32 R D R", "add f64 D D D", "fma u32 R R R R"],
    *["st u64 # l[R+0x0] D", "export u32 # o[0x0] R", "atom add u32 R g[D+0x0] R", "cctl iv - # g[D+0x0]"],
    *["bra L", "bra L", "break", "exit", "call abs BUILTIN:0", "call abs BUILTIN:2", "bar sync u32 # 0 0"],
    "\n".join(f"ld u32 $r{n} l[R+0x0]" for n in range(12, 21)),
]


@st.composite
def programs(draw):
    lines = []
    for block in range(draw(st.integers(1, 5))):
        lines += [f"BB:{block}", f"-> {draw(HOLES['L'])}"]
        for form in draw(st.lists(st.sampled_from(FORMS), max_size=14)):
            guard = draw(st.sampled_from(["", "", "", "$p0 ", "not $p0 ", "$p1 ", "ne $c0 "]))
            lines.append(guard + re.sub(r"\b[RDQPL]\b", lambda hole: draw(HOLES[hole[0]]), form))
    return parse_program("\n".join([*lines, "exit - #"]))


@given(programs(), st.booleans())
def test_random_programs(program, slow):
    target = get_target("gm204", [SLOW]) if slow else GM204
    fast, kept, safe = (schedule(program, target, **how) for how in ({}, {"reorder": False}, {"safe": True}))
    for scheduled in (fast, kept, safe):
        assert_faithful(program, scheduled, target)
    assert count_cycles(fast, target) <= count_cycles(kept, target) <= count_cycles(safe, target)
    assert find_hazards(schedule(fast, target), target) == []


# Whether the second may go before the first, when that would pay.
MOVES = [
    ("add f32 $r1 $r0 $r0", "ld u32 $r2 l[0x0]", True),
    ("add f32 $r1 $r0 $r2", "ld u32 $r2 l[0x0]", False),
    ("st u32 # l[0x4] $r0", "ld u32 $r2 c0[0x0]", True),
    ("st u32 # l[0x4] $r0", "ld u32 $r2 s[0x0]", False),
    ("export u32 # o[0x0] $r0", "tex 1D $r0 $s0 r___ f32 $r2 $r3", False),
    ("ld u32 $r1 l[$r0+0x0]", "ld u32 $r2 g[0x0]", True),
    ("ld u32 $r1 g[$r0+0x0]", "ld u32 $r2 g[0x0]", False),
    ("ld u32 $r1 g[$r0+0x0]", "suldb 1D $r0 $s0 r___ u32 $r2 $r3", False),
    *[(fence, "ld u32 $r2 l[0x0]", False) for fence in ("joinat BB:9", "nop", "join mov u32 $r1 $r0")],
    ("rdsv u32 $r1 sv[CLOCK:0]", "ld u32 $r2 l[0x0]", False),
]


@pytest.mark.parametrize(("first", "second", "moves"), MOVES)
def test_what_may_move(first, second, moves):
    lines = ["rcp f32 $r0 $r9", first, second, "mul u32 $r4 $r2 $r2", "exit"]
    order = [
        insn.location.line
        for insn in schedule(parse_program("\n".join(lines)), get_target("gm204")).instructions
    ]
    assert (order.index(3) < order.index(2)) == moves


def codes(text, target=GM204, **how):
    return [str(insn.control) for insn in schedule(parse_program(text), target, **how).instructions]


def test_a_snippet_gets_the_least_codes_in_place_of_its_own():
    text = "ld u32 $r0 l[$r1+0x0]\nadd f32 $r1 $r0 $r0\nmul f32 $r2 $r1 $r1"
    expected = ["[B------:R-:W0:Y:S02]", "[B0-----:R-:W-:Y:S06]", "[B------:R-:W-:Y:S01]"]
    assert codes(text) == codes(re.sub(r"(?m)^", "[B012345:R3:W4:-:S15] ", text)) == expected
    assert codes(text, safe=True) == ["[B012345:R1:W0:Y:S15]", *["[B012345:R-:W-:Y:S15]"] * 2]


def test_barriers_stay_pending_across_blocks():
    text = "ld u32 $r0 l[0x0]\n$p0 bra BB:2\nBB:1\nmov u32 $r1 0\nBB:2\nmov u32 $r2 $r0"
    assert [code[2] for code in codes(text)] == ["-", "-", "-", "0"]


def test_twelve_loads_share_six_barriers_for_one_cycle():
    text = "".join(f"ld u32 $r{n} l[0x0]\n" for n in range(12)) + "".join(
        f"mov u32 $r{n + 12} $r{n}\n" for n in range(12)
    )
    assert count_cycles(schedule(parse_program(text), GM204), GM204) == 32 + 12 + 1


def test_an_overlay_changes_the_schedule_and_a_long_delay_gets_a_nop():
    scheduled = schedule(
        parse_program("add f32 $r0 $r1 $r1\nmul f32 $r2 $r0 $r0"), get_target("gm204", [SLOW])
    )
    assert [(i.op, i.control.stall) for i in scheduled.instructions] == [
        (Op.ADD, 15),
        (Op.NOP, 10),
        (Op.MUL, 1),
    ]


@pytest.mark.parametrize(
    ("producer", "consumer", "distance"),
    [
        ("mov u32 $r1 0", "add f64 $r2d $r0d $r0d", 6),
        ("mov u32 $r1 0", "mov u32 $r2 $r3", 0),
        ("mov u32 $r255 0", "mov u32 $r2 $r255", 0),
        ("set u8 $p0 lt u32 $r0 $r1", "$p0 exit", 13),
        ("add u32 { $r0 $c0 } $r1 $r2", "min u32 $r3 $r0 $r5 $c0", 13),
        ("brev u32 $r0 $r1", "mov u32 $r0 0", 10),
        ("brev u32 $r0 $r1", "ld u32 $r0 l[0x0]", 9),
        ("ld u32 $r0 l[$r1+0x0]", "mov u32 $r1 0", 2),
    ],
)
def test_result_delay(producer, consumer, distance):
    pair = parse_instruction(producer), parse_instruction(consumer)
    assert GM204.result_delay(*pair) == GM204.explain("result_delay", *pair).answer == distance


def test_least_stall():
    assert [GM204.least_stall(parse_instruction(text)) for text in ("exit", "bra BB:1", "mov u32 $r0 0")] == [
        15,
        6,
        1,
    ]


@pytest.mark.parametrize(
    ("text", "chip", "message"),
    [
        ("mov u32 %r0 0", "gm204", "virtual register"),
        ("mov u32 $r999999999 0", "gm204", "does not exist"),
        ("mov u32 $r0 0", "gk104", "begin with Maxwell"),
        ("[B------:R-:W-:Y:S01] nop\nnop", "gm204", "has no control code"),
    ],
)
def test_bad_input(text, chip, message):
    with pytest.raises(NvtargetError, match=message):
        schedule(parse_program(text), get_target(chip))


@needs_reference
def test_real_programs():
    ratios = []
    for row in rows("programs-maxwell"):
        program = parse_program(row["final"])
        scheduled, kept = schedule(program, GM204), schedule(program, GM204, reorder=False)
        assert_faithful(program, scheduled, GM204)
        assert find_hazards(kept, GM204) == [] and count_cycles(scheduled, GM204) <= count_cycles(kept, GM204)
        if row["name"].startswith("shader-db/"):
            ratios.append(count_cycles(scheduled, GM204) / row["cycles"])
    assert geometric_mean(ratios) < 0.841  # benchmarks/bound.py shows how little room is left.
