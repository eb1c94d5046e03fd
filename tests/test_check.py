"""check and resources."""

import pytest
from recorded import REFERENCE, ROOT, needs_reference, rows

from nvtarget import (
    Block,
    DataFile,
    DataType,
    Instruction,
    NvtargetError,
    Op,
    OpClass,
    Program,
    Stage,
    check,
    get_target,
    parse_program,
    read_programs,
    resources,
)
from nvtarget.cli.arguments import parse_arguments
from nvtarget.reports.usage import usage_report
from nvtarget.tablefile import TABLES

CASES = (ROOT / "tests" / "cases" / "check.txt").read_text().strip().split("\n\n")[1:]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.split("\n")[0])
def test_case(case):
    first, *lines = case.split("\n")
    options = parse_arguments(["check", "-", *first.split()])
    program = parse_program("\n".join(lines), options.stage and Stage(options.stage))
    findings = check(program, get_target(options.chip, options.overlay), options.threads)
    for number, line in enumerate(lines, 1):
        expected = [part.split() for part in line.partition("//")[2].split(";") if part]
        found = [finding for finding in findings if finding.location.line == number]
        assert [[f.severity, f.kind, f.rule] for f in found] == [part[:3] for part in expected], line
        for finding, part in zip(found, expected, strict=True):
            assert line[finding.location.column - 1 :].startswith(part[3]), line


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("mul f32 $r0 c0[0x0] $r1", "a constant fits source 1; swap the sources"),
        ("set u32 $r0 lt f32 1.0 $r1", "as in `set u32 $r0 gt f32 $r1 1.0`"),
        ("mad f32 $r0 $r1 0.1 $r2", "0.1 needs 32 bits, and mad has 20"),
        ("min s32 $r0 $r1 -524289", "needs 21 bits, and min has 20"),
        ("xmad h0 h0 u32 $r0 $r1 0x00010000 $r2", "needs 17 bits, and xmad has 16"),
        ("shl u32 $r0 c0[0x0] $r1", "put it in a register first"),
    ],
)
def test_advice(text, advice):
    (finding,) = check(parse_program(text), get_target("gm204"))
    assert advice in finding.message and finding.why


def test_a_program_without_text():
    (finding,) = check(Program([Block([Instruction(Op.MEMBAR)])]), get_target("g80"))
    assert str(finding) == "error: G80 has no membar [absent]"


def test_an_overlay_is_not_second_guessed(overlay, tmp_path):
    double = parse_program("add f64 $r0d $r2d $r4d")
    allowing = overlay("edit: {op_supported: [{rule: mine, dtype: F64, then: allow, why: A test.}]}")
    assert check(double, get_target("gt215", [allowing])) == []
    (tmp_path / "copy.yaml").write_text((TABLES / "overlays" / "strict.yaml").read_text())
    assert [f.severity for f in check(double, get_target("gt215", [tmp_path / "copy.yaml"]))] == ["error"]


@pytest.mark.parametrize(
    "arguments", [("exit", get_target(0x50)), (Program([]), "g80"), (Program([]), get_target(0x50), 0)]
)
def test_bad_arguments(arguments):
    with pytest.raises(NvtargetError):
        check(*arguments)


def test_resources():
    used = resources(
        parse_program("""
            vfetch u64 $r0d a[0x84]
            mul f32 $r2 $r0 c1[0x20]
            ld u32 $r3 c1[$r0+0x8]
            atom add u32 $r3 g[$r0d+0x0] $r2
            st u16 # s[0x2] $r2
            rdsv u32 $r3 sv[TID:1]
            tex 2D $r3 $s1 r___ f32 $r3 $r0d
            sustp 2D $r0 $s0 rgba u32 # $r0d $r4q
            export patch u32 # o[0x10] $r3
        """)
    )
    assert [(r.kind, r.name, r.extent, r.read, r.written, r.indexed) for r in used.used] == [
        ("input", "a[0x80]", range(0x84, 0x8C), True, False, False),
        ("output", "patch o[0x10]", range(0x10, 0x14), False, True, False),
        ("constant", "c1[]", range(0x8, 0x24), True, False, True),
        ("global", "g[]", range(4), True, True, True),
        ("shared", "s[]", range(2, 4), False, True, False),
        ("texture", "2D $r3 $s1", None, True, False, False),
        ("surface", "2D $r0", None, False, True, False),
        ("system value", "TID", range(1, 2), True, False, False),
    ]
    assert (used.used[2].file, used.used[2].types) == (DataFile.MEMORY_CONST, {DataType.F32, DataType.U32})
    assert used.instructions[OpClass.LOAD] == 2 and sum(used.instructions.values()) == 9


REGISTER_COUNTS = [
    ("g80", "add f32 $r2 $r63 $r127", 3, 127),
    ("g80", "mov u32 $r63 $r0", 64, 127),
    ("gf100", "$p7 mov u64 $r2d $r63", 4, 32),
    ("gm204", "mov u32 $r63 $r255", 64, 64),
]


@pytest.mark.parametrize(("chip", "text", "used", "budget"), REGISTER_COUNTS)
def test_register_counts(chip, text, used, budget):
    registers = usage_report(parse_program(text), get_target(chip), 1024).data["registers"]
    assert registers["general"] == {"used": used, "budget": budget} and registers["predicate"]["used"] == 0


@needs_reference
@pytest.mark.parametrize("family", ["tesla", "fermi", "kepler", "maxwell"])
def test_real_programs_are_clean(family):
    for row in rows(f"programs-{family}"):
        for text in filter(None, map(row.get, ("final", "ssa"))):
            assert check(parse_program(text, Stage(row["stage"])), get_target(row["chip"])) == [], row["name"]


@needs_reference
def test_recorded_cases():
    for row in rows("check-cases"):
        findings = check(parse_program(row["insn"], Stage(row["stage"])), get_target(row["chip"]))
        assert {finding.kind for finding in findings if finding.severity == "error"} == set(row["faults"]), (
            row
        )


@needs_reference
def test_real_logs_are_clean():
    for log in (REFERENCE / "logs").iterdir():
        finished = [program for program in read_programs(log) if program.finished]
        assert finished and not any(check(p, get_target(log.name.split("-")[0])) for p in finished)
