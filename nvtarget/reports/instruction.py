"""All that a target has to say about one instruction."""

from __future__ import annotations

from typing import Any

from ..ir import Block, Immediate, Instruction, Memory, Operand, Program, Register
from ..passes.check import check
from ..passes.legality import legality, operand_refusal
from ..rules.facts import Question, form
from ..targets.target import Target, TargetNV50
from ..vocabulary import DataFile, Modifier, Stage, modifier_words
from . import Report
from .findings import finding_data, finding_text
from .layout import chip_data, citation, source_line, verdict_data, yes_no

_TIMINGS = {"latency": "getLatency", "throughput": "getThroughput", "barrier": "isBarrierRequired"}


def instruction_report(insn: Instruction, target: Target, stage: Stage | None, threads: int | None) -> Report:
    findings = check(Program([Block([insn])], stage), target, threads)
    legal = not any(finding.severity == "error" for finding in findings)
    mode = form(Question(target._book.rows[insn.op], insn._shape)) if isinstance(target, TargetNV50) else None
    sources = [_alternatives(insn, slot, target, stage) for slot in range(len(insn.sources))]
    timings = {name: target.explain(query, insn) for name, query in _TIMINGS.items()}

    lines = [
        f"{'legal' if legal else 'not legal'} on {target.chip}: {insn}",
        *map(finding_text, findings),
        "",
    ]
    if mode:
        lines.append(f"encoding mode: {mode} (r register, a input or shared, c constant, i immediate)")
    if sources:
        lines.append("with the others as they are, each source could be")
        lines += [source_line(slot, **source) for slot, source in enumerate(sources)]
    for name, verdict in timings.items():
        answer = yes_no(verdict.answer) if name == "barrier" else verdict.answer
        lines += [f"{name}: {answer}. {verdict.why}", f"    {citation(verdict)}"]
    data = {
        "chip": chip_data(target.chip),
        "instruction": str(insn),
        "legal": legal,
        "findings": list(map(finding_data, findings)),
        "mode": mode,
        "sources": sources,
        **{name: verdict.answer for name, verdict in timings.items()},
        "reasons": {name: verdict_data(verdict) for name, verdict in timings.items()},
    }
    return Report("\n".join(lines), data, not legal)


def _alternatives(insn: Instruction, slot: int, target: Target, stage: Stage | None) -> dict[str, Any]:
    source = insn.sources[slot]
    if isinstance(source, Register) and source.file is not DataFile.GPR:
        files = [f"{source.file.name.lower()} register"]
    elif not operand_refusal(insn, slot, Memory(DataFile.MEMORY_LOCAL), target, stage):
        files = ["the address"]
    else:
        takes = [
            name for name, o in _samples(insn).items() if not operand_refusal(insn, slot, o, target, stage)
        ]
        lesser = {"zero", "short immediate"} if "any immediate" in takes else set()
        files = ["register", *[name for name in takes if name not in lesser]]

    def takes_modifier(modifier: Modifier) -> bool:
        refusals = legality(target, stage).refusals(insn.with_source(slot, source.with_modifiers(modifier)))
        return not any(refusal.kind == "modifier" and refusal.slot == slot for refusal in refusals)

    return {
        "files": files,
        "modifiers": modifier_words(Modifier(sum(m.value for m in Modifier if takes_modifier(m)))),
    }


def _samples(insn: Instruction) -> dict[str, Operand]:
    type = insn.source_type
    both_ends = 1 << (8 * min(type.size, 8) or 32) - 2 | 1
    return {
        "zero": Immediate(0),
        "short immediate": Immediate(1.0 if type.is_float else 1),
        "any immediate": Immediate.from_bits(both_ends),
        "constant": Memory(DataFile.MEMORY_CONST),
        "input": Memory(DataFile.SHADER_INPUT),
        "shared": Memory(DataFile.MEMORY_SHARED),
    }
