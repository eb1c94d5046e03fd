"""Targets: names, explanations, caches, and bad arguments."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import immediates, instructions, modifiers, offsets, operands

import nvtarget
from nvtarget import (
    DataFile,
    DataType,
    Immediate,
    Instruction,
    Memory,
    Modifier,
    NvtargetError,
    Op,
    Register,
    Stage,
    TargetGM107,
    TargetNV50,
    TargetNVC0,
    get_target,
    parse_instruction,
)
from nvtarget.rules.rulebook import Decision, Rulebook
from nvtarget.targets import target as target_module

ADD = parse_instruction("add f32 %r0 a[0x10] %r1")
LOAD = parse_instruction("ld u32 %r1 c0[0x20]")
NUMBERS = Path(__file__).parent / "cases" / "numbers.yaml"


@pytest.mark.parametrize(
    ("names", "id", "kind"),
    [
        ([0xA3, "0xA3", "a3", "NVA3", "gt215", " GT215 ", "sm_12"], 0xA3, TargetNV50),
        (["c77", "aa"], 0xAA, TargetNV50),
        (["e4", "sm_30"], 0xE4, TargetNVC0),
        (["124", "nv124"], 0x124, TargetGM107),
        (["sm_52", "SM52"], 0x120, TargetGM107),
        (["Tegra X1"], 0x12B, TargetGM107),
    ],
)
def test_names(names, id, kind):
    assert {(get_target(name).chip.id, type(get_target(name))) for name in names} == {(id, kind)}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gm205", "did you mean GM20"),
        (124, "did you mean 0x124"),
        ("maxwell", "that is a family"),
        ("TU104", r"Turing\) is not modelled"),
        ("sm_86", r"Ampere\) is not modelled"),
        ("", "unknown chip"),
        (None, "a chip is an id"),
        (True, "a chip is an id"),
    ],
)
def test_unknown_chips(name, message):
    with pytest.raises(NvtargetError, match=message):
        get_target(name)


def test_a_class_refuses_another_family():
    with pytest.raises(NvtargetError, match="is a TargetGM107"):
        TargetNV50("gm204")


def test_explain_cites_a_line_that_opens():
    verdict = get_target(0xA3).explain("insnCanLoad", ADD, 1, LOAD, stage=Stage.GEOMETRY)
    assert (bool(verdict), verdict.rule, verdict.mode) == (False, "form-acr", "acr")
    assert "rule: form-acr" in Path(verdict.file).read_text().splitlines()[verdict.line - 1]
    assert "ADD:" in Path(verdict.cell.file).read_text().splitlines()[verdict.cell.line - 1]
    assert get_target(0xC0).explain("insnCanLoad", ADD, 1, LOAD).mode is None
    row = get_target(0xC0).explain("getOpClass", Op.RCP)
    assert "RCP:" in Path(row.file).read_text().splitlines()[row.line - 1]


def test_no_stage_means_every_stage():
    assert get_target(0xA3).insnCanLoad(ADD, 1, LOAD, Stage.VERTEX)
    assert not get_target(0xA3).insnCanLoad(ADD, 1, LOAD)


def test_a_bare_operand_has_the_size_of_the_source_type():
    far = Memory(DataFile.MEMORY_CONST, 0x200)
    adds = map(parse_instruction, ["add f32 %r0 %r1 %r2", "add f64 %r0d %r1d %r2d"])
    assert [get_target(0xA0).insnCanLoad(add, 1, far) for add in adds] == [False, True]


def test_timings():
    texts = ["ld cv u32 $r0 g[0x0]", "add f32 $r0 $r1 $r2", "rcp f32 $r0 $r1"]
    for chip, latency, barrier in (
        (0xC0, [700, 24, 24], [False] * 3),
        (0x124, [15, 6, 13], [True, False, True]),
    ):
        for _ in ("cold", "warm"):
            timings = get_target(chip).timings(map(parse_instruction, texts))
            assert (list(timings.latency), list(timings.barrier)) == (latency, barrier)
    assert timings.barrier[0] is True and not len(get_target(0x50).timings([]).latency)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda t: t.isOpSupported("txg", DataType.F32), "did you mean Op.TXG"),
        (lambda t: t.isOpSupported(DataType.F32, Op.ADD), "op must be of type Op"),
        (lambda t: t.isOpSupported(Op.ADD, []), "type must be of type DataType"),
        (lambda t: t.isModSupported(ADD, -1, Modifier.NEG), "no source -1"),
        (lambda t: t.isModSupported(ADD, 2, Modifier.NEG), "no source 2"),
        (lambda t: t.isModSupported(ADD, True, Modifier.NEG), "of type int"),
        (lambda t: t.isModSupported(ADD, 1, 2), "mod must be"),
        (lambda t: t.insnCanLoad(ADD, -1, LOAD), "no source -1"),
        (lambda t: t.insnCanLoad(ADD, 1.0, LOAD), "of type int"),
        (lambda t: t.insnCanLoad(ADD, 1, ADD), "ld must be a load"),
        (lambda t: t.insnCanLoad(ADD, 1, 0.5), "ld must be a load"),
        (lambda t: t.insnCanLoad(ADD, 1, Immediate(1)), "takes a float"),
        (lambda t: t.insnCanLoad(ADD, 1, LOAD, "vertex"), "Stage.VERTEX"),
        (lambda t: t.insnCanLoadOffset(ADD, 0, "4"), "offset must be"),
        (lambda t: t.getLatency(Register(0)), "insn must be"),
        (lambda t: t.isBarrierRequired("add f32 $r0 $r1 $r2"), "insn must be"),
        (lambda t: t.timings([ADD, None]), "of type Instruction"),
        (lambda t: t.timings(ADD), "must be a sequence"),
        (lambda t: t.canDualIssue(ADD, None), "next must be"),
        (lambda t: t.getFileSize(DataFile.GPR, 0), "threads must be from 1"),
        (lambda t: t.isPostMultiplySupported(Op.MUL, "2"), "factor must be"),
        (lambda t: t.explain("getLatancy", ADD), "did you mean getLatency"),
        (lambda t: t.explain("getLatency"), "wrong arguments for getLatency"),
        (lambda t: t.least_stall(ADD), "begin with Maxwell"),
        (lambda t: t.explain("result_delay", ADD, ADD), "begin with Maxwell"),
    ],
)
def test_bad_arguments_are_refused_even_when_warm(ask, message):
    target = get_target(0xA3)
    target.isOpSupported(Op.ADD, DataType.F32), target.timings([ADD])
    target.isModSupported(ADD, 1, Modifier.NEG), target.insnCanLoad(ADD, 1, LOAD)
    target.insnCanLoad(ADD, 1, Immediate(1.0))
    with pytest.raises(NvtargetError, match=message):
        ask(target)


class Uncached(Rulebook):
    """Walks each list from the top, with every condition."""

    def decide(self, list_name, question, numbers=None):
        rule = next(r for r in self.rules[list_name] if all(c.holds(question, numbers) for c in r.conditions))
        return Decision(rule.answer, rule, question, 0, staged=True)


def uncached(target, query, *arguments):
    book = object.__new__(Uncached)
    vars(book).update(vars(target._book))
    return target._queries[query](book, *arguments).answer


def with_other_numbers(draw, operand, type):
    if isinstance(operand, Memory):
        return attrs.evolve(operand, offset=draw(offsets))
    return (
        draw(immediates(type)).with_modifiers(operand.modifiers)
        if isinstance(operand, Immediate)
        else operand
    )


@given(
    st.sampled_from([0x50, 0xA3, 0xC0, 0xF0, 0x124]),
    st.sampled_from([[], ["classic", "strict"], [NUMBERS], [NUMBERS]]),
    instructions(least_sources=1),
    st.data(),
)
def test_caches_and_explanations_never_change_an_answer(chip, overlays, insn, data):
    target, draw, type = get_target(chip, overlays), data.draw, insn.source_type
    slot, stage = draw(st.integers(0, len(insn.sources) - 1)), draw(st.none() | st.sampled_from(Stage))
    value, mod = draw(operands(type)), draw(modifiers)
    for _ in range(4):  # Alike but for their numbers, so that each meets what the last left in the caches.
        insn = attrs.evolve(insn, sources=[with_other_numbers(draw, s, type) for s in insn.sources])
        value = with_other_numbers(draw, value, type)
        load = Instruction(Op.MOV, draw(st.sampled_from(DataType)), [Register(0)], [value], source_type=type)
        for query, *arguments in (
            ("insnCanLoad", insn, slot, value, stage),
            ("insnCanLoad", insn, slot, load, stage),
            ("isModSupported", insn, slot, mod),
            ("insnCanLoadOffset", insn, slot, draw(offsets)),
            ("isSatSupported", insn),
            ("isBarrierRequired", insn),
            ("getLatency", insn),
        ):
            expected = uncached(target, query, *arguments)
            assert getattr(target, query)(*arguments) == target.explain(query, *arguments).answer == expected
        assert [column[0] for column in target.timings([insn])] == [expected, target.isBarrierRequired(insn)]


def test_numbers_reach_every_cache():
    target = get_target(0x124, [NUMBERS])
    near, far = (parse_instruction(f"add f32 $r0 $r1 c0[{offset}]") for offset in ("0x10", "0x400"))
    assert near._shape is far._shape
    assert list(target.timings([near, far, near]).latency) == [6, 9, 6]
    assert [target.isModSupported(insn, 0, Modifier.NEG) for insn in (near, far)] == [True, False]
    assert [target.insnCanLoad(insn, 0, Immediate(0)) for insn in (near, far)] == [True, False]
    assert [target._timing(insn).result_delay[DataFile.GPR] for insn in (near, far)] == [6, 9]


def test_caches_are_bounded(monkeypatch):
    monkeypatch.setattr(target_module, "CACHED", 50)
    target, mad = TargetGM107(0x124), parse_instruction("mad u32 %r0 %r1 %r2 %r3")
    for bits in range(0x80000 - 500, 0x80000 + 500):
        assert target.insnCanLoad(mad, 1, Immediate(bits)) == (bits < 0x80000)
    assert len(target._loads[mad._shape][1][None]) <= 101


def test_threads_share_a_target(monkeypatch):
    monkeypatch.setattr(target_module, "CACHED", 20)
    target, mad = TargetNVC0(0xC0), parse_instruction("mad f32 %r0 %r1 %r2 %r3")

    def ask(start):
        return all(
            target.insnCanLoad(mad, 1, Immediate.from_bits(n << 11)) == (n % 2 == 0)
            for n in range(start, 3000)
        )

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(ask, range(8)))


def test_pickles_answer_in_another_process_without_their_overlay_file(overlay):
    path = overlay("edit: {latency: [{rule: mine, op: ADD, then: 77, why: A test.}]}")
    payload = pickle.dumps((get_target(0xA3, [path]), ADD, LOAD))
    path.unlink()
    code = "import pickle, sys; t, add, ld = pickle.load(sys.stdin.buffer)\n"
    code += "print(t.getLatency(add), t.insnCanLoad(add, 1, ld))"
    assert subprocess.check_output([sys.executable, "-c", code], input=payload).split() == [b"77", b"False"]


def test_public_names():
    assert sorted(nvtarget.__all__) == sorted(" ".join(nvtarget._HOMES.values()).split())
    assert all(getattr(nvtarget, name) for name in nvtarget.__all__)
