"""Hazards in words, each with the smallest change of codes that mends it."""

from __future__ import annotations

from typing import NamedTuple

import attrs

from ..findings import Hazard, Severity
from ..ir import ControlCode
from ..ir.control import BARRIERS, LONGEST_STALL
from ..rules.plans import Rule
from ..targets.distances import result_delay, variable_latency
from ..targets.target import Target, rulebook
from .listing import FILES, Listing, register_name

Mend = dict[int, ControlCode]


class Clash(NamedTuple):
    """Two steps, by index, that meet in a register at some distance."""

    producer: int
    consumer: int
    register: int
    distance: int


class HazardReport:
    def __init__(self, listing: Listing, target: Target) -> None:
        self._listing, self._book = listing, rulebook(target)
        self._codes = listing.required_codes()
        self._found: dict[tuple[int, int, str], Hazard] = {}

    def findings(self) -> list[Hazard]:
        return [self._found[key] for key in sorted(self._found)]

    def too_soon(self, clash: Clash, needed: int, reading: bool) -> None:
        producer, consumer, register, found = clash
        known = self._found.get((consumer, producer, "distance"))
        if (
            known
            and known.needed
            and known.found is not None
            and known.needed - known.found >= needed - found
        ):
            return
        file, steps = FILES[register % len(FILES)], self._listing.steps
        early = self._book.about("early_read", steps[consumer].insn, file=file)
        rule = (
            early.rule
            if reading and early.answer
            else result_delay(self._book, steps[producer].insn, file).rule
        )
        text = (
            f"{self._op(consumer)} {'reads' if reading else 'overwrites'} {register_name(register)} "
            f"{_cycles(found)} after {self._name(producer)} writes it, and needs {needed}"
        )
        mend = self._longer(producer, needed - found)
        self._add("distance", rule, text, clash, needed, mend)

    def unwaited(self, clash: Clash, is_result: bool) -> None:
        producer, consumer, register, distance = clash
        # The wait for a producer's results covers its sources too.
        if is_result:
            self._found.pop((consumer, producer, "source"), None)
        if any((consumer, producer, key) in self._found for key in ("result", "source")):
            return
        first, second, step = self._codes[producer], self._codes[consumer], self._listing.steps[consumer]
        barriers = [first.write_barrier] * bool(self._listing.steps[producer].writes)
        usable = [b for b in [first.read_barrier] * (not is_result) + barriers if b is not None]
        # Best is a barrier that the consumer waits for already.
        barrier = max(usable or sorted(second.wait) or range(BARRIERS), key=second.wait.__contains__)
        delay = self._listing.barrier_delay
        mend = self._longer(producer, delay - distance) if distance < delay else {}
        if not usable:
            field = {"write_barrier" if is_result else "read_barrier": barrier}
            mend[producer] = attrs.evolve(mend.get(producer, first), **field)  # type: ignore[arg-type]
        if barrier not in second.wait:
            mend[consumer] = attrs.evolve(mend.get(consumer, second), wait=second.wait | {barrier})

        verb = "writes" if register in step.writes else "reads" if register in step.reads else "leaves"
        text = (
            f"{self._op(consumer)} {verb} {register_name(register)} while {self._name(producer)} "
            f"may still be {'writing' if is_result else 'reading'} it, and "
        )
        rule, needed = variable_latency(self._book, self._listing.steps[producer].insn).rule, None
        if usable and barrier in second.wait:
            rule, needed = self._book.ask("barrier_delay").rule, delay
            text += f"the wait for barrier {barrier} comes after {_cycles(distance)} but needs {delay}"
        else:
            text += f"nothing has waited for barrier {barrier}" if usable else "that sets no barrier"
        self._add("result" if is_result else "source", rule, text, clash, needed, mend)

    def short_stall(self, index: int) -> None:
        least = self._book.about("least_stall", self._listing.steps[index].insn)
        found = self._listing.counted_stall(self._codes[index])
        text = f"{self._op(index)} stalls for {_cycles(found)}, and needs {least.answer}"
        clash = Clash(index, index, -1, found)
        self._add("stall", least.rule, text, clash, least.answer, self._longer(index, least.answer - found))

    def dual_issue(self, index: int) -> None:
        for step in self._listing.steps[index + 1 : index + 2]:
            if not step.timing.may_follow_stall_0:
                rule = self._book.about("may_follow_stall_0", step.insn).rule
                text = f"{step.insn.op.value} issues in the same cycle as {self._name(index)}"
                self._add(
                    "stall", rule, text, Clash(index, index + 1, -1, 0), 1, self._longer(index, 1), "warning"
                )

    def _longer(self, index: int, more: int) -> Mend:
        """A code for step `index` that stalls for `more` cycles longer, if there is one."""
        code = self._codes[index]
        stall = self._listing.counted_stall(code) + more
        if stall > LONGEST_STALL:
            return {}
        longer = attrs.evolve(code, stall=max(stall, code.stall))
        return {
            index: longer
            if self._listing.counted_stall(longer) >= stall
            else attrs.evolve(longer, yields=True)
        }

    def _add(
        self,
        key: str,
        rule: Rule,
        text: str,
        clash: Clash,
        needed: int | None,
        mend: Mend,
        severity: Severity = "error",
    ) -> None:
        producer, consumer = (self._listing.steps[index].insn for index in clash[:2])
        fix = " and ".join(f"{self._place(index)} the code {code}" for index, code in sorted(mend.items()))
        self._found[clash.consumer, clash.producer, key] = Hazard(
            severity,
            "hazard",
            rule.name,
            f"{text}: give {fix}" if mend else f"{text}: lengthen the stalls between them, or add a nop",
            consumer.location,
            rule.why,
            consumer,
            producer,
            register_name(clash.register) if clash.register >= 0 else None,
            None if needed is None else clash.distance,
            needed,
            tuple(sorted(mend.items())),
        )

    def _op(self, index: int) -> str:
        return self._listing.steps[index].insn.op.value

    def _name(self, index: int) -> str:
        return f"the {self._op(index)} at {self._place(index)}"

    def _place(self, index: int) -> str:
        location = self._listing.steps[index].insn.location
        return f"line {location.line}" if location else f"instruction {index}"


def _cycles(count: int) -> str:
    return f"{count} cycle{'s' * (count != 1)}"
