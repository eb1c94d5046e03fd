"""All that a target has to say about one instruction."""

from __future__ import annotations

from typing import Any

from ..ir import Block, Immediate, Instruction, Memory, Operand, Program, Register
from ..targets.target import QueryName, Target, mode_of
from ..verifier.check import check
from ..verifier.faults import verifier
from ..verifier.messages import takes
from ..vocabulary import DataFile, Modifier, Stage, modifier_words
from . import Report
from .findings import finding_data, finding_text
from .layout import chip_data, citation, source_line, verdict_data, yes_no

_TIMINGS: dict[str, QueryName] = {
    "latency": "getLatency",
    "throughput": "getThroughput",
    "barrier": "isBarrierRequired",
}


def instruction_report(insn: Instruction, target: Target, stage: Stage | None, threads: int | None) -> Report:
    findings = check(Program([Block([insn])], stage), target, threads)
    legal = not any(finding.severity == "error" for finding in findings)
    mode = mode_of(target, insn)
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
    source, rules = insn.sources[slot], verifier(target, stage, False)
    if isinstance(source, Register) and source.file is not DataFile.GPR:
        files = [f"{source.file.name.lower()} register"]
    elif takes(rules, insn, slot, Memory(DataFile.MEMORY_LOCAL)):
        files = ["the address"]
    else:
        taken = [name for name, o in _samples(insn).items() if takes(rules, insn, slot, o)]
        lesser = {"zero", "short immediate"} if "any immediate" in taken else set()
        files = ["register", *[name for name in taken if name not in lesser]]

    def takes_modifier(modifier: Modifier) -> bool:
        refusals = rules.errors(insn.with_source(slot, source.with_modifiers(modifier)))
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
