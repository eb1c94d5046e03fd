"""fold and legalize."""

import re
from collections import Counter

import pytest
from arithmetic import EXPANSIONS, to_value
from evaluator import evaluate
from hypothesis import given
from hypothesis import strategies as st
from recorded import needs_reference, rows

from nvtarget import DataType, NvtargetError, Stage, check, fold, get_target, legalize, parse_program

COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
HOLES = {
    "C": COMPARISONS,
    "U": COMPARISONS + [f"{name}u" for name in COMPARISONS],
    "I": ["s32", "u32"],
    "K": ["0", "4", "-8", "0x1f8", "0x8000", "0x80000"],
    "M": ["c0[0x0]", "c0[0x4]", "c1[0x6]", "c0[0x400]", "a[0x0]", "s[0x0]", "s[0x4]", "l[0x0]"],
    "B": ["0x00000000", "0x3f800000", "0x3dcccccd", "0x80000000", "0x00000003", "0xffffffff"],
}
# F is a float source, N an integer one, and X a plain register.
FORMS = [
    *["ld u32 = M", "mov u32 = B", "mov f32 = 0.5", "mov s32 = K", "mov u32 = X"] * 3,
    *["neg f32 = F", "abs f32 = F", "neg s32 = N", "abs s32 = N", "not u32 = N", "sat f32 = F"] * 2,
    *[f"{op} f32 = F F" for op in ("add", "sub", "mul", "min", "max", "div", "pow", "sat add", "sat min")],
    *[f"{op} I = N N" for op in ("add", "sub", "mul", "min", "and", "or", "xor", "shl")],
    *["mad f32 = F F F", "rcp f32 = F", "sqrt f32 = F", "sat sqrt f32 = F", "cvt f32 = I N"],
    *["mad I = N N N", "sad I = N N N", "shladd I = N K N", "set u32 = U f32 F F", "set f32 = C I N N"],
    *["slct u32 = U f32 X X F", "slct I = C N N N", "st u32 # s[0x0] X", "add u32 = X K", "sub u32 = X K"],
    *["ld u32 = c0[X+0x4]", "ld u32 = l[X+0x0]", "st u32 # l[X+0x4] X"],
]
MODIFIERS = {"F": ["neg ", "abs ", "neg abs ", "sat ", "not "], "N": ["neg ", "abs ", "not ", "not neg "]}


@st.composite
def cases(draw, wild):
    """A program and a target. In a wild one, sources are anything and registers are written twice."""
    chip = draw(st.sampled_from(["g80", "gt215", "gf100", "gk110", "gm107", "gp104"]))
    target = get_target(chip, draw(st.sampled_from([[], ["strict"], ["classic"]])))
    guard, lines, count = "%c99" if target.hasJoin and target.joinAnterior else "%p99", [], 1

    def fill(match):
        hole = match[0]
        if hole in HOLES:
            return draw(st.sampled_from(HOLES[hole]))
        register = f"%r{max(0, count - 1 - draw(st.integers(0, 4)))}"
        if hole == "X" or draw(st.integers(0, 1 if wild else 7)):
            return register
        others = HOLES["M"] + HOLES["B"] + [register] * 6 if wild else [register]
        return draw(st.sampled_from(["", *MODIFIERS[hole]])) + draw(st.sampled_from(others))

    for form in draw(st.lists(st.sampled_from(FORMS), min_size=1, max_size=20)):
        line, roll = re.sub(r"\b[A-Z]\b", fill, form), draw(st.integers(0, 15))
        count += "=" in form and roll != 1
        result = "o[0x100]" if wild and roll == 2 else f"%r{count - 1}"
        lines.append({3: f"{guard} ", 4: f"not {guard} "}.get(roll, "") + line.replace("=", result))
    lines += [
        f"export u32 # o[{4 * n}] %r{n}"
        for n in {count - 1} | draw(st.sets(st.integers(0, count - 1), max_size=3))
    ]
    return parse_program("\n".join(lines), draw(st.none() | st.sampled_from(Stage))), target


def errors(program, target):
    return Counter(finding.kind for finding in check(program, target) if finding.severity == "error")


def assert_same_results(old, new, expanded):
    for seed in range(6):
        assert evaluate(new, seed, expanded) == evaluate(old, seed, expanded), f"\n{old}\n{new}"


@given(cases(wild=False) | cases(wild=True))
def test_fold_keeps_results_and_adds_no_error(case):
    program, target = case
    folded = fold(program, target)
    assert_same_results(program, folded, EXPANSIONS)
    assert errors(folded, target) <= errors(program, target)
    assert {insn.location for insn in folded.instructions} <= {insn.location for insn in program.instructions}


@given(cases(wild=True))
def test_legalize_keeps_results_and_leaves_no_error(case):
    program, target = case
    legal = legalize(program, target)
    expanded = [op for op in EXPANSIONS if not target.isOpSupported(op, DataType.F32)]
    for result in (legal, fold(legal, target)):
        assert_same_results(program, result, expanded)
        assert not errors(result, target)
    assert {insn.location for insn in legal.instructions} == {insn.location for insn in program.instructions}
    assert legalize(legal, target) is legal


@pytest.mark.parametrize(
    "insn",
    [
        "sqrt f32 %r0 2.0",
        "sqrt f32 %r0 0.0",
        "div f32 %r0 1.0 3.0",
        "pow f32 %r0 0.3 7.5",
        "pow f32 %r0 0.0 0.0",
    ],
)
def test_expansions_come_close(insn):
    program = parse_program(f"{insn}\nexport u32 # o[0x0] %r0")
    exact, close = (
        to_value(evaluate(p)[0][1], DataType.F32) for p in (program, legalize(program, get_target("g80")))
    )
    assert close == pytest.approx(exact, rel=1e-6)


def rewritten(run, chip, text):
    program = run(parse_program(text.replace(";", "\n"), Stage.COMPUTE), get_target(chip, ["strict"]))
    return "; ".join(map(str, program.instructions))


OUT = "; export u32 # o[0x0] %r9"
FOLDS = [
    ("gf100", "ld u32 %r1 c0[0x0]; set u32 %r9 lt f32 %r1 %r0", "set u32 %r9 gt f32 %r0 c0[0x0]"),
    ("gf100", "mov u32 %r1 0x3f800000; slct f32 %r9 lt %r1 %r0 %r2", "slct f32 %r9 geu %r0 0x3f800000 %r2"),
    ("gf100", "mov f32 %r1 2.0; sub f32 %r9 %r1 %r0", "add f32 %r9 neg %r0 2.0"),
    ("gf100", "abs f32 %r1 %r0; neg f32 %r2 %r1; add f32 %r9 %r2 %r3", "add f32 %r9 neg abs %r0 %r3"),
    ("gf100", "neg f32 %r1 %r0; neg f32 %r2 %r1; shl u32 %r9 %r2 %r3", "shl u32 %r9 %r0 %r3"),
    ("gf100", "not u32 %r1 %r0; and u32 %r9 %r1 %r2", "and u32 %r9 not %r0 %r2"),
    ("gf100", "mul f32 %r1 %r0 %r0; sat f32 %r9 %r1", "sat mul f32 %r9 %r0 %r0"),
    (
        "gf100",
        "mov u32 %r1 8; add u32 %r2 %r0 %r1; sub u32 %r3 %r2 4; ld u32 %r9 l[%r3+0x10]",
        "ld u32 %r9 l[%r0+0x14]",
    ),
    ("gf100", "ld u32 %r1 g[0x0]; phi u32 %r2 %r3 %r1; mov u32 %r3 %r2; mov u32 %r9 1", "mov u32 %r9 1"),
    (
        "g80",
        "mov u32 %r1 0; ld u32 %r2 c0[0x0]; mad f32 %r9 %r0 %r1 %r2",
        "mad f32 %r9 %r0 0x00000000 c0[0x0]",
    ),
    ("g80", "ld u32 %r1 s[0x0]; add u32 %r9 %r1 %r0", "add u32 %r9 s[0x0] %r0"),
    (
        "gf100",  # The load with two rivals stays, so that both of those can go.
        "ld u32 %r1 c0[0x0]; ld u32 %r2 c0[0x4]; ld u32 %r3 c0[0x8]; add f32 %r4 %r2 %r1; "
        "mad f32 %r9 %r4 %r1 %r3",
        "ld u32 %r1 c0[0x0]; add f32 %r4 %r1 c0[0x4]; mad f32 %r9 %r4 %r1 c0[0x8]",
    ),
]
LEFT_ALONE = [
    ("g80", "ld u32 %r1 s[0x0]; st u32 # s[0x0] %r0; add u32 %r9 %r1 %r0"),
    ("g80", "ld u32 %r1 s[0x0]; bar sync u32 # 0 0; add u32 %r9 %r1 %r0"),
    ("g80", "mul f32 %r1 %r0 %r0; sat f32 %r9 %r1"),
    ("g80", "add u32 %r1 %r0 4; ld u32 %r9 g[%r1+0x0]"),
    ("gf100", "%p5 ld u32 %r1 c0[0x0]; add f32 %r9 %r0 %r1"),
    ("gf100", "mov f32 %r1 1.0; mov f32 %r1 2.0; add f32 %r9 %r0 %r1"),
    ("gf100", "neg f32 %r1 %r0; rcp f32 %r0 %r2; add f32 %r9 %r0 %r1"),
    ("gf100", "neg f32 %r1 $r0; mov f32 $r0 2.0; add f32 %r9 %r2 %r1"),
    ("gf100", "ld u8 %r1 c0[0x0]; add u32 %r9 %r0 %r1"),
    ("gf100", "ld cv u32 %r1 c0[0x0]; atom add u32 %r2 g[0x0] %r0; mov u32 %r9 1"),
    ("gf100", "neg s32 %r1 %r0; add f32 %r9 %r2 %r1"),
    ("gf100", "neg s32 %r1 %r0; add s32 { %r9 %c3 } %r2 %r1"),
    ("gf100", "neg ftz f32 %r1 %r0; add f32 %r9 %r2 %r1"),
    ("gf100", "mul f32 %r1 %r0 %r0; sat f32 %r2 %r1; add f32 %r9 %r1 %r2"),
    ("gf100", "add u32 %r1 %r0 0x8000; ld u32 %r9 c0[%r1+0x0]"),
]


@pytest.mark.parametrize(
    ("chip", "before", "after"), FOLDS + [(chip, text, text) for chip, text in LEFT_ALONE]
)
def test_fold(chip, before, after):
    assert rewritten(fold, chip, before + OUT) == after + OUT


def test_writable_memory_is_not_read_from_another_block():
    assert "add u32 %r9 %r1" in rewritten(fold, "g80", "ld u32 %r1 s[0x0]; BB:1; add u32 %r9 %r1 %r0" + OUT)


@pytest.mark.parametrize(
    ("chip", "before", "after"),
    [
        ("gf100", "mul f32 %r1 c0[0x0] %r0", "mul f32 %r1 %r0 c0[0x0]"),
        ("gf100", "mul f32 %r1 neg abs %r0 %r0", "abs f32 %r2 %r0; mul f32 %r1 neg %r2 %r0"),
        ("gf100", "sat add f32 %r1 %r0 0.1", "mov f32 %r2 0.1; sat add f32 %r1 %r0 %r2"),
        ("gf100", "%p0 rcp f32 %r1 l[%r0+0x0]", "%p0 ld f32 %r2 l[%r0+0x0]; %p0 rcp f32 %r1 %r2"),
        ("gf100", "join sqrt f32 %r1 %r0", "rsq f32 %r2 %r0; join rcp f32 %r1 %r2"),
        ("g80", "join sqrt f32 %r1 %r0 exit", "join rsq f32 %r2 %r0; rcp f32 %r1 %r2 exit"),
        ("gf100", "add f64 %r1d %r0d 0.1", "mov f64 %r2d 0.1; add f64 %r1d %r0d %r2d"),
        ("gf100", "add u32 %r1 %r0 sv[TID:0]", "rdsv u32 %r2 sv[TID:0]; add u32 %r1 %r0 %r2"),
        ("gf100", "export u64 # o[0x0] %r0 7", "mov u32 %r1 7; export u64 # o[0x0] %r0 %r1"),
        ("gf100", "nop; BB:1; phi u32 %r1 %r0 7", "mov u32 %r2 7; nop - #; phi u32 %r1 %r0 %r2"),
        ("g80", "and u16 %r1s %r0s 7", "mov u16 %r2s 7; and u16 %r1s %r0s %r2s"),
    ],
)
def test_legalize(chip, before, after):
    assert rewritten(legalize, chip, before) == after


@pytest.mark.parametrize(
    ("chip", "text", "rule"),
    [
        ("gm204", "div s32 %r0 %r1 %r2", "absent"),
        ("g80", "add f64 %r0d %r1d %r2d", "no-doubles"),
        ("gm204", "sat add s32 %r0 %r1 %r2", "sat-type"),
        ("gm204", "pow f32 %r0 %r1", "missing-source"),
        ("gm204", "%p0 joinat BB:1", "unpredicable"),
        ("gm204", "mov u64 $r1d 0", "pair"),
    ],
)
def test_what_cannot_be_mended(chip, text, rule):
    with pytest.raises(
        NvtargetError, match=rf"^<text>:1:1: cannot legalize `{re.escape(text)}`: .* \[{rule}\]$"
    ):
        rewritten(legalize, chip, text)


def test_an_overlay_cannot_send_legalize_in_circles(overlay):
    path = overlay("edit: {legal_source: [{drop: mov-immediate}]}")
    with pytest.raises(NvtargetError, match="cannot legalize `mov u32 %r0 1`"):
        legalize(parse_program("mov u32 %r0 1"), get_target("gm204", [path]))


@needs_reference
def test_real_programs_fold_further_than_in_mesa():
    saved = Counter()
    for row in rows("folding"):
        program, target = (
            parse_program(row["unfolded"], Stage(row["stage"])),
            get_target(row["chip"], ["strict"]),
        )
        folded = fold(program, target)
        assert errors(folded, target) <= errors(program, target)
        assert not errors(legalize(folded, target), target)
        saved[row["chip"]] += len(parse_program(row["folded"]).instructions) - len(folded.instructions)
    assert len(saved) == 3 and min(saved.values()) > 0
