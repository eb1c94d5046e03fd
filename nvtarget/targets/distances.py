"""What the scheduling table says about an instruction, and the distances that follow from it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import require
from ..ir import Instruction, Register
from ..ir.operands import REGISTER_LETTERS, whole_registers
from ..ir.walk import Place, uses
from ..rules.plans import Decision, Rule
from ..rules.rulebook import Rulebook
from ..vocabulary import DataFile


class Timing(NamedTuple):
    """The answers of tables/scheduling.yaml for one instruction. The mappings go by register file."""

    variable: bool
    result_delay: dict[DataFile, int]
    early_read: dict[DataFile, int]
    # The part of an earlier fixed write that may still be to run when this one's write issues.
    overlap: dict[DataFile, int]
    least_stall: int
    reads_other_lanes: bool
    outlives_exit: bool
    may_follow_stall_0: bool
    ordering: str
    read_release: int
    write_release: int


def timing(book: Rulebook, insn: Instruction) -> Timing:
    variable = variable_latency(book, insn)
    delays = {file: result_delay(book, insn, file) for file in REGISTER_LETTERS}
    early = {file: book.about("early_read", insn, file=file) for file in REGISTER_LETTERS}
    plain = [book.about(name, insn) for name in Timing._fields[4:]]
    return Timing(
        variable.answer,
        {file: decision.answer for file, decision in delays.items()},
        {file: decision.answer for file, decision in early.items()},
        # A fixed write must finish after the one before it.
        {
            f: book.ask("late_write", file=f).answer if variable.answer else d.answer - 1
            for f, d in delays.items()
        },
        *[decision.answer for decision in plain],
    )


def _given(
    book: Rulebook, list_name: str, insn: Instruction, fact: str, source: str, **parts: Any
) -> Decision:
    """Ask a list that can test the answer of another."""
    other = book.about(source, insn)
    decision = book.about(list_name, insn, **{fact: other.answer}, **parts)
    answer = other.answer if decision.answer == fact else decision.answer
    return decision._replace(answer=answer, numeric=decision.numeric or other.numeric)


def variable_latency(book: Rulebook, insn: Instruction) -> Decision:
    return _given(book, "variable_latency", insn, "barrier", "barrier_required")


def result_delay(book: Rulebook, insn: Instruction, file: DataFile) -> Decision:
    return _given(book, "result_delay", insn, "latency", "latency", file=file)


def _distances(book: Rulebook, producer: Instruction, consumer: Instruction) -> Iterator[Decision]:
    def real(registers: frozenset[Register]) -> frozenset[Register]:
        return frozenset(register for register in registers if not book.is_constant(register))

    read, rewritten = real(producer.writes & consumer.reads), real(producer.writes & consumer.writes)
    if variable_latency(book, producer).answer:
        sources = frozenset(
            whole
            for register in [u.register for u in uses(producer) if u.place in (Place.SOURCE, Place.INDEX)]
            for whole in whole_registers(register)
        )
        if read or rewritten or real(sources & consumer.writes):
            yield book.ask("barrier_delay")
        return
    for file in REGISTER_LETTERS:
        if any(register.file is file for register in read):
            delay, early = result_delay(book, producer, file), book.about("early_read", consumer, file=file)
            yield (early if early.answer else delay)._replace(answer=delay.answer + early.answer)
        elif any(register.file is file for register in rewritten):
            delay = result_delay(book, producer, file)
            yield delay._replace(answer=max(0, delay.answer - timing(book, consumer).overlap[file]))


def distance(book: Rulebook, producer: Instruction, consumer: Instruction) -> Decision:
    require(producer, Instruction, "producer"), require(consumer, Instruction, "consumer")
    why = "The second instruction uses no register that the first is still working on."
    unrelated = Rule("independent", why, 0, (), frozenset(), book.rules["result_delay"][0].location)
    default = Decision(0, unrelated)
    return max(_distances(book, producer, consumer), key=lambda decision: decision.answer, default=default)
