"""Hypothesis strategies for small programs that the evaluator can run, with a target for each."""

import re

from hypothesis import strategies as st

from nvtarget import Stage, get_target, parse_program

CHIPS = ["g80", "gt215", "gf100", "gk104", "gk110", "gm107", "gp104"]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
HOLES = {
    "C": COMPARISONS,
    "U": COMPARISONS + [f"{name}u" for name in COMPARISONS],
    "I": ["s32", "u32"],
    "K": ["0", "4", "-8", "0x1f8", "0x8000", "0x80000"],
    "S": ["0", "2", "31"],
    "M": ["c0[0x0]", "c0[0x4]", "c1[0x8]", "c0[0x400]", "l[0x0]"],
    "B": ["0x00000000", "0x3f800000", "0x3dcccccd", "0x80000000", "0x00000003", "0xffffffff", "0x00000007"],
    "Z": ["", "", "ftz"],
    "P": ["%p90", "not %p90", "%p91"],
}
MODIFIERS = {"F": ["neg ", "abs ", "neg abs ", "sat ", "not "], "N": ["neg ", "abs ", "not ", "not neg "]}
# `=` is a new register. F is a float source, N an integer one, X a plain register, and T a temporary.
FORMS = [
    *["ld u32 = M", "mov u32 = B", "mov f32 = 0.5", "mov s32 = K", "mov u32 = X"] * 4,
    *["neg Z f32 = F", "abs Z f32 = F", "neg s32 = N", "abs s32 = N", "not u32 = N", "sat Z f32 = F"] * 2,
    *[f"{op} Z f32 = F F" for op in ("add", "sub", "mul", "min", "max", "sat add", "sat min", "mul x2^1")],
    *[f"{op} I = N N" for op in ("add", "sub", "mul", "min", "and", "or", "xor", "shl", "div", "mod")],
    *["mad Z f32 = F F F", "rcp f32 = F", "cvt f32 = I N", "sat cvt f32 = I N", "mul (SUBOP:1) I = X X"],
    *["div f32 = F F", "pow f32 = F F", "sqrt f32 = F", "sat sqrt f32 = F", "mul f32 rz = F F"],
    *["mad I = N N N", "sad I = N N N", "shladd I = N S N", "set u32 = U f32 F F", "set f32 = C I N N"],
    *["slct u32 = U f32 X X F", "slct I = C N N N", "add u32 = X K", "sub u32 = X K"],
    *["ld u32 = c0[X+0x4]", "ld u32 = l[X+0x0]", "st u32 # l[X+0x4] X", "st u32 # l[0x0] X"],
    *["set u8 %p90 U f32 F F", "set u8 %p91 C I N N", "and u8 %p91 P P", "set or u32 = C I X X P"],
    *["selp u32 = X X P", "mov u32 T B; selp u32 = T X P"],
    "add u32 { T %c92 } X X; add u32 = X X %c92",
    "mov u32 T B; sub u32 %c92 X X; set u32 = C s32 T X %c92",
    "neg s32 T X; add u32 %c92 T X; add u32 = X X %c92",
    "merge u64 Td X X; add u64 Td Td c0[0x8]; split u64 { T = } Td",
    "merge u64 Td X X; sub s64 Td 5 Td; xor u64 Td Td 0x123456789; split u64 { T = } Td",
]
# These need a chip or a stage that has them.
RARE_FORMS = [
    *[
        "ld u32 = a[0x0]",
        "ld u32 = s[0x0]",
        "st u32 # s[0x0] X",
        "ld u32 = c1[0x6]",
        "shfl bfly u32 = X 1 31",
    ],
    *["membar (SUBOP:3) - #", "ld lock u32 { = %p93 } s[0x0]", "atom add u32 = g[X+0x0] X"],
    *["mov u16 Tl 0; add u32 = T X", "mov u16 Ts 7; mad u32 = u16 Ts Ts Ts"],
]
# Of all that, legalize may refuse only a misaligned load, and a membar on Tesla.
BEYOND_REPAIR = r"c1\[0x6\]`|membar .* (G80|GT215)"
# `@` is a body. The loop runs twice or more, and leaves its first turns early.
SHAPES = [
    "joinat BB:{2}; P bra BB:{1}; BB:{0}; @; bra BB:{2}; BB:{1}; @; BB:{2}; join",
    "mov u32 %r{0} 0; prebreak BB:{2}; BB:{0}; precont BB:{0}; add u32 %r{0} %r{0} 1; @; "
    "set u8 %p{0} lt u32 %r{0} 2; %p{0} cont BB:{0}; BB:{1}; @; break BB:{2}; BB:{2}",
]
INPUTS = [
    "ld u32 %r0 c0[0x20]",
    "ld u32 %r1 c0[0x24]",
    "set u8 %p90 lt u32 %r0 %r1",
    "set u8 %p91 lt s32 %r0 %r1",
]


class _Writer:
    def __init__(self, draw, wild, forms):
        self.draw, self.wild, self.forms = draw, wild, forms
        self.count, self.labels = 2, 100

    def pick(self, choices):
        return self.draw(st.sampled_from(choices))

    def fill(self, match):
        hole = match[0]
        if hole in HOLES:
            return self.pick(HOLES[hole])
        register = f"%r{max(0, self.count - 1 - self.draw(st.integers(0, 4)))}"
        if hole == "X" or self.draw(st.integers(0, 1 if self.wild else 7)):
            return register
        others = HOLES["M"] + HOLES["B"] + [register] * 6 if self.wild else [register]
        return self.pick(["", *MODIFIERS[hole]]) + self.pick(others)

    def statement(self):
        self.labels += 2
        form = re.sub(r"\bT(?=d\b)", f"%r{self.labels - 1}", self.pick(self.forms))
        form = re.sub(r"\bT(?=[ls]?\b)", f"%r{self.labels}", form)
        *first, last = re.sub(r"\b[A-Z]\b", self.fill, form).split(";")
        roll = self.draw(st.integers(0, 15))
        self.count += "=" in form and roll != 1
        guard = self.pick(HOLES["P"]) + " " if roll in (3, 4) and not first else ""
        return ";".join([*first, guard + last.replace("=", f"%r{self.count - 1}")])

    def body(self, depth):
        parts = []
        for _ in range(self.draw(st.integers(1, 12 >> depth))):
            if depth < 2 and self.draw(st.integers(0, 11)) == 11:
                self.labels += 4
                shape = self.pick(SHAPES).format(*range(self.labels - 2, self.labels + 1))
                shape = re.sub(r"\bP\b", self.fill, shape)
                parts.append(re.sub("@", lambda _: self.body(depth + 1), shape))
            else:
                parts.append(self.statement())
        return ";".join(parts)


@st.composite
def cases(draw, wild, portable=False):
    """In a wild program sources are anything. A portable one is a vertex shader that suits any chip."""
    target = get_target(draw(st.sampled_from(CHIPS)), draw(st.sampled_from([[], ["strict"], ["classic"]])))
    writer = _Writer(draw, wild, FORMS if portable else FORMS + RARE_FORMS)
    lines = ["BB:0", *INPUTS, writer.body(0)]
    exported = {writer.count - 1} | draw(st.sets(st.integers(0, writer.count - 1), max_size=3))
    lines += [f"export u32 # o[{4 * slot}] %r{number}" for slot, number in enumerate(sorted(exported))]
    stage = Stage.VERTEX if portable else draw(st.none() | st.sampled_from(Stage))
    return parse_program(";".join(lines).replace(";", "\n"), stage), target
