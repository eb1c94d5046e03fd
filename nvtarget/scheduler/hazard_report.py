"""Hazards in words, each with the smallest change of codes that mends it."""

from __future__ import annotations

from typing import NamedTuple

import attrs

from ..findings import Hazard, Severity
from ..ir import ControlCode
from ..ir.control import BARRIERS, LONGEST_STALL
from ..rules.plans import Rule
from ..targets.distances import distance_rule
from ..vocabulary import DataFile
from .steps import Listing, file_of

# New codes, by position.
Mend = dict[int, ControlCode]

_WARNINGS = ("texture pair", "unscheduled", "quiet time")
_NAMES = {DataFile.PREDICATE: "predicate", DataFile.FLAGS: "carry"}


class Clash(NamedTuple):
    """Two steps, by position, and the register that they meet in."""

    producer: int
    consumer: int
    register: int | None = None


class HazardReport:
    def __init__(self, listing: Listing) -> None:
        self._listing, self._steps, self._codes = listing, listing.steps, listing.codes
        self._found: dict[tuple[int, int, str], Hazard] = {}

    def findings(self) -> list[Hazard]:
        return [self._found[key] for key in sorted(self._found)]

    def too_soon(self, clash: Clash, found: int, needed: int) -> None:
        producer, consumer, register = clash
        assert register is not None
        file = file_of(register)
        name = _NAMES.get(file, "register")
        known = self._found.get((consumer, producer, name))
        if known and (known.needed or 0) - (known.found or 0) >= needed - found:
            return
        is_read = register in self._steps[consumer].reads
        if is_read:
            rule = distance_rule(self._steps[producer].timing, self._steps[consumer].timing, file)
        else:
            rule = self._rule(producer, "result_delay", file=file)
        text = (
            f"{self._op(consumer)} {'reads' if is_read else 'overwrites'} {self._register(clash)} "
            f"{_cycles(found)} after {self._name(producer)} writes it, and needs {needed}"
        )
        self._add(name, rule, text, clash, self._longer({}, producer, needed - found), found, needed)

    def unwaited(self, clash: Clash, is_result: bool, *, leaves: bool = False) -> None:
        producer, consumer, register = clash
        name = "leave" if leaves else "result" if is_result else "source"
        # The wait for a producer's results covers its sources too.
        if is_result:
            self._found.pop((consumer, producer, "source"), None)
        elif (consumer, producer, "result") in self._found:
            return
        if (consumer, producer, name) in self._found and not (leaves and is_result):
            return
        first, second = self._codes[producer], self._codes[consumer]
        candidates = [None if is_result else first.read_barrier]
        if self._steps[producer].writes:
            candidates.append(first.write_barrier)
        usable = [barrier for barrier in candidates if barrier is not None and barrier < BARRIERS]
        barrier = (usable or sorted(second.wait) or [0])[0]
        mend = {}
        if not usable and is_result:
            mend[producer] = attrs.evolve(first, write_barrier=barrier)
        elif not usable:
            mend[producer] = attrs.evolve(first, read_barrier=barrier)
        if barrier not in second.wait:
            mend[consumer] = attrs.evolve(mend.get(consumer, second), wait=second.wait | {barrier})
        verb = "leaves" if leaves else "writes" if register in self._steps[consumer].writes else "reads"
        text = (
            f"{self._op(consumer)} {verb} {self._register(clash)} while {self._name(producer)} "
            f"may still be {'writing' if is_result else 'reading'} it, and "
            + (f"nothing has waited for barrier {barrier}" if usable else "that sets no barrier")
        )
        self._add(name, self._rule(producer, "variable_latency"), text, clash, self._spaced(mend, barrier))

    def early_wait(self, setter: int, waiter: int, barrier: int, found: int) -> None:
        needed = self._listing.model.barrier_delay
        text = (
            f"{self._op(waiter)} waits for barrier {barrier} only {_cycles(found)} "
            f"after {self._name(setter)} sets it, and needs {needed}"
        )
        mend = self._longer({}, setter, needed - found)
        self._add(
            "wait", self._rule(setter, "barrier_delay"), text, Clash(setter, waiter), mend, found, needed
        )

    def short_stall(self, position: int) -> None:
        timing = self._steps[position].timing
        found, needed = self._listing.model.distance(self._codes[position], timing), timing.least_stall
        text = f"{self._op(position)} stalls for {_cycles(found)}, and needs {needed}"
        mend = self._longer({}, position, needed - found)
        self._add(
            "stall", self._rule(position, "least_stall"), text, Clash(position, position), mend, found, needed
        )

    def wrong_pair(self, first: int) -> None:
        misplaced, place = (
            (first + 1, "second") if self._steps[first].timing.pair_place == 1 else (first, "first")
        )
        rule = self._rule(misplaced, "pair_place")
        self._pair("pair", rule, first, f", but {self._op(misplaced)} cannot be {place} in a dual issue")

    def two_constants(self, first: int) -> None:
        self._pair("pair", self._rule(first, "constant_port"), first, ", and both read a constant bank")

    def texture_pair(self, first: int) -> None:
        self._pair("texture pair", self._rule(first + 1, "may_follow_stall_0"), first, "")

    def _pair(self, name: str, rule: Rule, first: int, remark: str) -> None:
        text = f"{self._op(first + 1)} issues in the same cycle as {self._name(first)}{remark}"
        self._add(name, rule, text, Clash(first, first + 1), self._longer({}, first, 1), 0, 1)

    def wrong_barrier(self, position: int) -> None:
        code, timing = self._codes[position], self._steps[position].timing
        write, read = (
            barrier if timing.may_set_barrier and barrier != BARRIERS else None
            for barrier in (code.write_barrier, code.read_barrier)
        )
        barrier = code.read_barrier if write == code.write_barrier else code.write_barrier
        remark = "which does not exist" if barrier == BARRIERS else "but takes a fixed time"
        text = f"{self._op(position)} sets barrier {barrier}, {remark}"
        mend = {position: attrs.evolve(code, write_barrier=write, read_barrier=read)}
        rule = self._rule(position, "may_set_barrier", variable=timing.variable, index=barrier)
        self._add("barrier", rule, text, Clash(position, position), mend)

    def stale_reuse(self, clash: Clash, slot: int) -> None:
        code = self._codes[clash.producer]
        text = (
            f"{self._op(clash.consumer)} takes {self._register(clash)} from the reuse cache, "
            f"but it has been written since {self._name(clash.producer)} flagged it"
        )
        mend = {clash.producer: attrs.evolve(code, reuse=code.reuse & ~(1 << slot))}
        self._add("reuse", self._rule(clash.producer, "reuse_goes_stale"), text, clash, mend)

    def unscheduled(self) -> None:
        text = f"every code is {self._codes[0].bits:#x}, so the {self._listing.noun} runs slowly"
        self._add(
            "unscheduled", self._rule(0, "unscheduled_code"), text, Clash(0, 0), {}, advice="schedule it"
        )

    def not_quiet(self, opener: int | None, position: int, found: int) -> None:
        needed = self._steps[position].timing.quiet_time
        since = "the start" if opener is None else self._name(opener)
        text = f"{self._op(position)} comes {_cycles(found)} after {since}, where ptxas leaves {needed}"
        self._add(
            "quiet time",
            self._rule(position, "quiet_time"),
            text,
            Clash(opener or 0, position),
            {},
            found,
            needed,
        )

    def _longer(self, mend: Mend, position: int, more: int) -> Mend:
        """Add a code that stalls for `more` cycles longer, if there is one."""
        code, model, timing = (
            mend.get(position, self._codes[position]),
            self._listing.model,
            self._steps[position].timing,
        )
        stall = model.distance(code, timing) + more
        if stall > LONGEST_STALL:
            return mend
        longer = attrs.evolve(code, stall=max(stall, code.stall))
        if model.distance(longer, timing) < stall:
            longer = attrs.evolve(longer, yields=True)
        return mend | {position: longer}

    def _spaced(self, mend: Mend, barrier: int) -> Mend:
        """Keep each wait for a barrier far enough from where it is set, near the codes that have changed."""
        delay, model = self._listing.model.barrier_delay, self._listing.model
        for changed in list(mend):
            since = delay
            for position in range(max(changed - 2 * delay, 0), min(changed + 2 * delay, len(self._codes))):
                code = mend.get(position, self._codes[position])
                if barrier in code.wait and since < delay:
                    mend, since = self._longer(mend, position - 1, delay - since), delay
                if barrier in (code.write_barrier, code.read_barrier):
                    since = 0
                since += model.distance(code, self._steps[position].timing)
        return mend

    def _add(
        self,
        name: str,
        rule: Rule,
        text: str,
        clash: Clash,
        mend: Mend,
        found: int | None = None,
        needed: int | None = None,
        advice: str = "lengthen the stalls between them, or add a nop",
    ) -> None:
        place, instructions = self._listing.place, self._listing.instructions
        if mend:
            advice = "give " + " and ".join(f"{place(n)} the code {code}" for n, code in sorted(mend.items()))
        severity: Severity = "warning" if name in _WARNINGS else "error"
        consumer = instructions[clash.consumer]
        self._found[clash.consumer, clash.producer, name] = Hazard(
            severity,
            "hazard",
            rule.name,
            f"{name if name in _WARNINGS else name + ' hazard'}: {text}: {advice}",
            consumer.location,
            rule.why,
            consumer,
            instructions[clash.producer],
            self._register(clash),
            found,
            needed,
            tuple(sorted(mend.items())),
            index=clash.consumer,
            rule_location=rule.location,
            name=name,
        )

    def _rule(self, position: int, list_name: str, **facts: object) -> Rule:
        return self._steps[position].timing.ask(list_name, **facts).rule

    def _register(self, clash: Clash) -> str | None:
        return None if clash.register is None else self._listing.register_name(clash.register)

    def _op(self, position: int) -> str:
        return self._listing.op_name(position)

    def _name(self, position: int) -> str:
        return f"the {self._op(position)} at {self._listing.place(position)}"


def _cycles(count: int) -> str:
    return "1 cycle" if count == 1 else f"{count} cycles"
