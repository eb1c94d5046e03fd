"""Waiting for texture results, on a chip that does not wait by itself."""

from __future__ import annotations

from collections.abc import Iterator

from ..analysis.cfg import ControlFlow, fixpoint
from ..ir import Instruction, Program, Register
from ..ir.instruction import shape_of
from ..ops import Leaves
from ..targets.target import rulebook
from ..vocabulary import Op
from .legality import Legality

# For each register that a texture op is still to write: how many textures have certainly issued since.
_Ages = dict[Register, int]


def place_texbars(program: Program, legality: Legality) -> Program:
    """Each stands just before the first use of a result, and leaves in flight the textures after that one."""
    code = program.instructions
    if not any(_flies(insn, legality) for insn in code):
        return program
    flow = ControlFlow.of(program, printed_edges=True)
    entries: list[_Ages] = [{} for _ in flow.spans]
    placed: list[list[Instruction]] = [[] for _ in flow.spans]

    def visit(block: int) -> Iterator[int]:
        # Entries only ever grow, so a texbar that moves on a later visit cannot leave a path uncovered.
        placed[block], in_flight = _covered([code[n] for n in flow.spans[block]], entries[block], legality)
        for successor in flow.successors[block]:
            entry = entries[successor]
            if younger := {r: age for r, age in in_flight.items() if age < entry.get(r, age + 1)}:
                entry.update(younger)
                yield successor

    fixpoint(len(flow.spans), visit)
    bodies: list[list[Instruction]] = [[] for _ in program.blocks]
    for owner, instructions in zip(flow.owners, placed, strict=True):
        bodies[owner] += instructions
    return program.with_instructions(bodies)


def _covered(code: list[Instruction], ages: _Ages, legality: Legality) -> tuple[list[Instruction], _Ages]:
    """The code with its texbars, and what is in flight after it."""
    covered = []
    for insn in code:
        # What comes after an exit or a call may read any register.
        leaves = insn.op is Op.RET or shape_of(insn).leaves in (Leaves.EXIT, Leaves.CALL)
        if needed := [age for r, age in ages.items() if leaves or r in insn.reads or r in insn.writes]:
            level = min(needed)
            while level and legality.finished.errors(_texbar(level, insn)):
                level -= 1  # Its field is too narrow, and a lower level is always safe.
            covered.append(_texbar(level, insn))
            ages = {r: age for r, age in ages.items() if age < level}
        covered.append(insn)
        if _flies(insn, legality):
            issued = 0 if insn.guard else 1  # A guarded texture may not issue.
            ages = {r: age + issued for r, age in ages.items()} | dict.fromkeys(insn.writes, 0)
    return covered, ages


def _flies(insn: Instruction, legality: Legality) -> bool:
    return bool(insn.texture and rulebook(legality.target).about("needs_texbar", insn).answer)


def _texbar(level: int, before: Instruction) -> Instruction:
    return Instruction(Op.TEXBAR, subops=[f"(SUBOP:{level})"] if level else [], location=before.location)
