"""Which registers exist, where a run of them can start, and how many a thread has."""

from __future__ import annotations

from typing import NamedTuple

from ..ir import Register
from ..ir.operands import PLAIN
from ..rules.plans import Rule
from ..rules.rulebook import Rulebook
from ..targets.budgets import register_budget


class RegisterFault(NamedTuple):
    rule: Rule
    message: str


def register_faults(book: Rulebook, register: Register, threads: int | None) -> tuple[RegisterFault, ...]:
    if register.virtual:
        return ()
    register, file, end = register.with_modifiers(PLAIN), register.file, register.number + register.count
    faults = []
    last = book.ask("last_register", file=file)
    if last.answer is None:
        faults.append(RegisterFault(last.rule, f"{register} does not exist: the chip has none of its kind"))
    elif end > last.answer + 1:
        faults.append(
            RegisterFault(last.rule, f"{register} does not exist: the last is {Register(last.answer, file)}")
        )
    elif threads and not book.is_constant(register, written=False):
        budget = register_budget(book, file, threads)
        if end > budget.answer:
            limit = f"with {threads} threads each has {budget.answer} registers"
            faults.append(RegisterFault(budget.rule, f"{register} is past the budget: {limit}"))
    step = book.ask("register_alignment", file=file, count=register.count)
    if register.number % step.answer:
        faults.append(
            RegisterFault(step.rule, f"{register} is misaligned: start it at a multiple of {step.answer}")
        )
    return tuple(faults)
