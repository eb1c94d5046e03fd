"""Predecessors, dominators and liveness, by the labels of a program's blocks."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from ..errors import NvtargetError, require
from ..ir import Instruction, Operand, Program, Register
from ..ir.operands import registers_in, whole_registers
from ..vocabulary import Op
from .cfg import ControlFlow, fixpoint

T = TypeVar("T", bound=Hashable)


class Liveness(NamedTuple):
    """The registers whose values may still be read, at the top and at the bottom of a block."""

    live_in: frozenset[Register]
    live_out: frozenset[Register]


def predecessors(program: Program) -> dict[str, tuple[str, ...]]:
    """For each block, those that can pass control to it, in the order of the listing."""
    flow = ControlFlow.of(require(program, Program, "program"))
    return {
        program.blocks[owner].label: tuple(program.blocks[other].label for other in _entered_from(flow, head))
        for owner, head in _heads(flow).items()
    }


def dominators(program: Program) -> dict[str, str | None]:
    """For each block, the nearest other one that lies on every path to it: None where the code is entered."""
    flow = ControlFlow.of(require(program, Program, "program"))
    labels = [program.blocks[owner].label for owner in flow.owners]
    parents = {labels[head]: flow.immediate_dominators[head] for head in _heads(flow).values()}
    return {label: None if parent is None else labels[parent] for label, parent in parents.items()}


def liveness(program: Program) -> dict[str, Liveness]:
    """For each block, the live ones among the registers that the instructions name.

    A write under a guard, or of half a register, ends no life. A phi reads at the end of each predecessor.
    """
    flow = ControlFlow.of(require(program, Program, "program"))
    instructions = program.instructions
    for_phis: list[set[Register]] = [set() for _ in flow.spans]
    for _, block, source in phi_sources(flow, instructions):
        for_phis[block].update(whole for part in registers_in(source) for whole in whole_registers(part))
    live_in, killed = [set(sources) for sources in for_phis], [set[Register]() for _ in flow.spans]
    for block, span in enumerate(flow.spans):
        for insn in reversed(instructions[span.start : span.stop]):
            if not (insn.guard or any(getattr(result, "half", "") in ("l", "h") for result in insn.results)):
                live_in[block] -= insn.writes
                killed[block] |= insn.writes
            if insn.op is not Op.PHI:
                live_in[block] |= insn.reads
    spread(
        live_in, flow.predecessors, lambda block, earlier: live_in[block] - killed[earlier], backwards=True
    )
    live_out: list[set[Register]] = [set() for _ in program.blocks]
    heads = _heads(flow)
    for block, owner in enumerate(flow.owners):
        entered = [live_in[other] for other in flow.successors[block] if heads[flow.owners[other]] == other]
        live_out[owner].update(for_phis[block], *entered)
    return {
        program.blocks[owner].label: Liveness(frozenset(live_in[head]), frozenset(live_out[owner]))
        for owner, head in heads.items()
    }


def phi_sources(flow: ControlFlow, instructions: Sequence[Instruction]) -> Iterator[tuple[int, int, Operand]]:
    """The position of each phi, with each basic block that leads to it and the source that comes from there.

    Source 0 comes from the predecessor that is listed last.
    """
    heads = _heads(flow)
    for owner, span in zip(flow.owners, flow.spans, strict=True):
        for position in span:
            if (phi := instructions[position]).op is Op.PHI:
                others = _entered_from(flow, heads[owner])[::-1]
                if len(others) != len(phi.sources):
                    counts = f"{len(phi.sources)} for {len(others)}"
                    message = f"`{phi}` needs one source for each predecessor of its block, and has {counts}"
                    raise NvtargetError(message, phi.location)
                sources = dict(zip(others, phi.sources, strict=True))
                for block in flow.predecessors[heads[owner]]:
                    yield position, block, sources[flow.owners[block]]


def spread(
    held: list[set[T]],
    edges: Sequence[Sequence[int]],
    crossing: Callable[[int, int], set[T]],
    backwards: bool = False,
) -> None:
    """Add to each block's set what is `crossing` to it along each edge, until no set grows."""

    def visit(block: int) -> Iterator[int]:
        for other in edges[block]:
            if not (arriving := crossing(block, other)) <= held[other]:
                held[other] |= arriving
                yield other

    fixpoint(len(held), visit, backwards=backwards)


def _heads(flow: ControlFlow) -> dict[int, int]:
    """The first basic block of each block of the program."""
    heads: dict[int, int] = {}
    for block, owner in enumerate(flow.owners):
        heads.setdefault(owner, block)
    return heads


def _entered_from(flow: ControlFlow, head: int) -> list[int]:
    return sorted({flow.owners[block] for block in flow.predecessors[head]})
