"""Waiting for texture results, on a chip that does not wait by itself."""

from __future__ import annotations

from ..analysis.cfg import ControlFlow, fixpoint
from ..ir import Instruction, Program, Register
from ..ir.instruction import shape_of
from ..ops import Leaves
from ..targets.target import rulebook
from ..vocabulary import Op
from .legality import Legality

# For each register that a texture op is still to write: how many textures have certainly issued since.
_InFlight = dict[Register, int]


def place_texbars(program: Program, legality: Legality) -> Program:
    """Each stands just before the first use of a result, and leaves in flight the textures after that one."""
    code = program.instructions
    if not any(_flies(insn, legality) for insn in code):
        return program
    flow = ControlFlow.of(program, printed_edges=True)
    entries: list[_InFlight] = [{} for _ in flow.spans]
    placed: list[list[Instruction]] = [[] for _ in flow.spans]

    def visit(block: int) -> list[int]:
        # Entries only ever grow, so a texbar that moves on a later visit cannot leave a path uncovered.
        placed[block], in_flight = _covered([code[n] for n in flow.spans[block]], entries[block], legality)
        changed = []
        for successor in flow.successors[block]:
            entry = entries[successor]
            if younger := {r: age for r, age in in_flight.items() if age < entry.get(r, age + 1)}:
                entry.update(younger)
                changed.append(successor)
        return changed

    fixpoint(len(flow.spans), visit)
    bodies: list[list[Instruction]] = [[] for _ in program.blocks]
    for owner, instructions in zip(flow.owners, placed, strict=True):
        bodies[owner] += instructions
    return program.with_instructions(bodies)


def _covered(
    code: list[Instruction], in_flight: _InFlight, legality: Legality
) -> tuple[list[Instruction], _InFlight]:
    covered = []
    for insn in code:
        if in_flight:
            # What comes after an exit or a call may read any register.
            leaves = insn.op is Op.RET or shape_of(insn).leaves in (Leaves.EXIT, Leaves.CALL)
            ages = [age for r, age in in_flight.items() if leaves or r in insn.reads or r in insn.writes]
            if ages:
                # The field for the level may be too narrow, and a lower one is always safe.
                level = next(
                    n
                    for n in range(min(ages), -1, -1)
                    if not (n and legality.finished.errors(_texbar(n, insn)))
                )
                covered.append(_texbar(level, insn))
                in_flight = {r: age for r, age in in_flight.items() if age < level}
        covered.append(insn)
        if _flies(insn, legality):
            # A guarded texture may not issue, and then it does not count.
            in_flight = {r: age + (not insn.guard) for r, age in in_flight.items()} | dict.fromkeys(
                insn.writes, 0
            )
    return covered, in_flight


def _flies(insn: Instruction, legality: Legality) -> bool:
    return bool(insn.texture and rulebook(legality.target).about("needs_texbar", insn).answer)


def _texbar(level: int, before: Instruction) -> Instruction:
    return Instruction(Op.TEXBAR, subops=[f"(SUBOP:{level})"] if level else [], location=before.location)
