"""Texture results in flight, on the chips that do not wait for them without a texbar."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..analysis.cfg import ControlFlow, fixpoint
from ..ir import Instruction, Program, Register
from ..ir.instruction import shape_of
from ..ir.operands import registers_in, whole_registers
from ..rules.plans import Rule
from ..rules.rulebook import Rulebook
from ..vocabulary import Op


class InFlight(NamedTuple):
    """A result of the texture op at `producer`, and the fewest texture ops since then on any path."""

    later_textures: int
    producer: int


class EarlyUse(NamedTuple):
    position: int
    register: Register
    flight: InFlight
    rule: Rule


Flights = dict[Register, InFlight]

_ONLY_NAME_REGISTERS = (Op.TEXBAR, Op.NOP)


def early_uses(program: Program, book: Rulebook) -> list[EarlyUse]:
    """Each instruction that touches a register in flight, with the first such register."""
    if len(book.rules["needs_texbar"]) == 1:
        return []
    instructions = program.instructions
    textures = {
        position: decision.rule
        for position, insn in enumerate(instructions)
        if insn.texture and (decision := book.about("needs_texbar", insn)).answer
    }
    if not textures:
        return []
    flow = ControlFlow.of(program, printed_edges=True)
    entries: list[Flights] = [{} for _ in flow.spans]
    found: dict[int, EarlyUse] = {}

    def visit(block: int) -> Iterator[int]:
        flights = entries[block]
        for position in flow.spans[block]:
            insn = instructions[position]
            if flights and insn.op not in _ONLY_NAME_REGISTERS and (touched := flights.keys() & _named(insn)):
                register = min(touched, key=lambda register: (flights[register], register.number))
                found[position] = EarlyUse(
                    position, register, flights[register], textures[flights[register].producer]
                )
                flights = _landed(flights, flights[register].later_textures)  # As the mend would.
            flights = _after(insn, position if position in textures else None, flights, book)
        for successor in flow.successors[block]:
            known = entries[successor]
            news = {
                r: f
                for r, f in flights.items()
                if r not in known or f.later_textures < known[r].later_textures
            }
            if news:
                entries[successor] = known | news
                yield successor

    fixpoint(len(flow.spans), visit)
    return [found[position] for position in sorted(found)]


def _named(insn: Instruction) -> set[Register]:
    """Not `reads`, which widens the source of texgrad that only Maxwell's dumps print short."""
    operands = (*insn.results, *insn.sources)
    return {
        whole for operand in operands for named in registers_in(operand) for whole in whole_registers(named)
    }


def _landed(flights: Flights, level: int) -> Flights:
    """What is still in flight after a texbar."""
    return {register: flight for register, flight in flights.items() if flight.later_textures < level}


def _after(insn: Instruction, producer: int | None, flights: Flights, book: Rulebook) -> Flights:
    if insn.op is Op.TEXBAR and not insn.guard:
        return _landed(flights, shape_of(insn).subop_number)
    if producer is None:
        return flights
    older = {register: InFlight(count + 1, earlier) for register, (count, earlier) in flights.items()}
    return older | {
        register: InFlight(0, producer) for register in insn.writes if not book.is_constant(register)
    }
