"""Everything in a program that a chip cannot encode."""

from __future__ import annotations

from functools import lru_cache

from ..errors import NvtargetError, require, require_within
from ..findings import Finding, Severity
from ..ir import Instruction, Program, Register
from ..ir.operands import PLAIN, REGISTER_LETTERS
from ..rules.conditions import Rule
from ..rules.facts import Question
from ..rules.loading import overlay_files
from ..targets.lookup import shared_target
from ..targets.target import Target
from ..text.places import place_of
from ..vocabulary import DataFile, Stage
from .advice import message, stages_that_allow
from .legality import Refusal, legality


def check(program: Program, target: Target, threads: int | None = None) -> list[Finding]:
    """The findings about a program, in order. `threads`, the size of a block, can lower the register budget.

    What the target allows but the `strict` overlay would refuse is a warning.
    """
    require(program, Program, "program"), require(target, Target, "target")
    if threads is not None:
        require_within(threads, 1, 1 << 32, "threads")
    own, strict = _checkers(target, program.stage, threads)
    findings: list[Finding] = []
    for insn in program.instructions:
        found = own.findings(insn)
        doubts = strict.findings(insn) if strict else None
        if found or doubts:
            findings += ((doubts or {}) | found).values()
    return findings


class _Checker:
    def __init__(self, target: Target, stage: Stage | None, threads: int | None, severity: Severity) -> None:
        self._legality = legality(target, stage)
        self._target, self._threads, self._severity = target, threads, severity
        self._last = {f: target._book.decide("last_register", Question(file=f)) for f in REGISTER_LETTERS}
        self._budgets = {file: register_budget(target, file, threads) for file in self._last if threads}
        # Single registers below these numbers need no closer look.
        self._safe = {
            file: min(-1 if last.answer is None else last.answer + 1, self._budgets.get(file, 1 << 32))
            for file, last in self._last.items()
        }
        self._register_faults = lru_cache(1 << 12)(self._find_register_faults)

    def findings(self, insn: Instruction) -> dict[object, Finding]:
        """Keyed by what they are about, so that a doubt does not repeat an error."""
        found: dict[object, Finding] = {}
        for refusal in self._legality.refusals(insn):
            found[refusal.kind, refusal.slot, refusal.result] = self._finding(insn, refusal)
        safe = self._safe
        for operand in (*insn.results, *insn.sources, insn.guard):
            if type(operand) is Register and (
                operand.virtual or (operand.count == 1 and operand.number < safe[operand.file])
            ):
                continue
            for register in operand._registers() if operand else ():
                for rule, what, fix in self._register_faults(register):
                    text, place = f"{what}: {fix}", place_of(insn, operand)
                    found.setdefault(
                        what, Finding(self._severity, "register", rule.name, text, place, rule.why, insn)
                    )
        return found

    def _finding(self, insn: Instruction, refusal: Refusal) -> Finding:
        kind, rule, slot, result = refusal
        severity = "warning" if stages_that_allow(insn, refusal, self._legality) else self._severity
        part = slot if slot is not None else result or (insn.guard if kind == "guard" else kind)
        text = message(insn, refusal, self._legality)
        return Finding(severity, kind, rule.name, text, place_of(insn, part), rule.why, insn)

    def _find_register_faults(self, register: Register) -> list[tuple[Rule, str, str]]:
        if register.virtual:
            return []
        register, faults = register.with_modifiers(PLAIN), []
        book, file, end = self._target._book, register.file, register.number + register.count
        last = self._last[file]
        if last.answer is None or end > last.answer + 1:
            limit = (
                "the chip has none of its kind"
                if last.answer is None
                else f"the last is {Register(last.answer, file)}"
            )
            faults.append((last.rule, f"{register} does not exist", limit))
        elif end > self._budgets.get(file, end) and not book.is_constant(register):
            rule = self._target._decide("getFileSize", file, self._threads).rule
            limit = f"with {self._threads} threads each has {self._budgets[file]} registers"
            faults.append((rule, f"{register} is past the budget", limit))
        step = book.decide("register_alignment", Question(file=file, given=(("count", register.count),)))
        if register.number % step.answer:
            faults.append(
                (step.rule, f"{register} is misaligned", f"start it at a multiple of {step.answer}")
            )
        return faults


def register_budget(target: Target, file: DataFile, threads: int) -> int:
    """How many whole registers of a file each thread may use."""
    size = target.getFileSize(file, threads)
    return (size << target.getFileUnit(file)) // 4 if file is DataFile.GPR else size


@lru_cache(16)
def _checkers(target: Target, stage: Stage | None, threads: int | None) -> tuple[_Checker, _Checker | None]:
    own, strict = _Checker(target, stage, threads, "error"), overlay_files(["strict"])
    if strict[-1] in target._overlays:
        return own, None
    try:
        # Beneath the user's overlays, so that what they allow on purpose draws no warning.
        return own, _Checker(shared_target(target.chip, strict + target._overlays), stage, threads, "warning")
    except NvtargetError:
        return own, None  # An overlay that clashes with `strict`, such as a copy of it, takes its place.
