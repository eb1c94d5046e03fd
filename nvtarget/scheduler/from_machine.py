"""A kernel of machine code as steps, and back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, compress, pairwise

import attrs

from ..errors import NvtargetError
from ..findings import Finding
from ..ir import ControlCode
from ..sass.codec import Decoded, assemble, decode
from ..sass.instruction import MachineInstruction
from ..sass.isa import Flow, Trait
from ..sass.kernel import Address, Kernel, branch_address
from ..targets.distances import Timing, TimingModel
from ..targets.maxwell import timing_model
from ..targets.target import Target
from ..vocabulary import DataFile
from .call_stack import Block, Entry, Paths
from .steps import Leaving, Listing, Placed, Step, file_of, number_of, register_id

# Looking up an enum member is slow.
_NEXT, _PUSH, _CALL_OUT, _PREDICATE = Flow.NEXT, Flow.PUSH, Leaving.CALL_OUT, DataFile.PREDICATE
_SLOT_IDS: dict[int | None, int | None] = {n: register_id(n, DataFile.GPR) for n in range(256)}
_PHASE_BITS = 0b11


@lru_cache(1 << 16)
def _step(model: TimingModel, word: int, graphics: bool, has_flags: bool, leaving: Leaving | None) -> Step:
    """`has_flags` is for a texture's .T and .P, which are in its control code."""
    insn = decode(word)
    circumstances = (
        insn.reads_constant,
        insn.guard is None,
        insn.flow is _PUSH,
        has_flags,
        leaving is _CALL_OUT,
    )
    timing = _timing(model, graphics, insn.mnemonic, insn.modifiers, insn.unit, insn.traits, circumstances)
    reads = sources = tuple([register_id(register.number, register.file) for register in insn.reads])
    if timing.variable:
        sources = tuple([register for register in reads if file_of(register) is not _PREDICATE])
    writes = tuple([register_id(register.number, register.file) for register in insn.writes])
    guard = 0
    if insn.guard and (predicate := register_id(insn.guard.number, _PREDICATE)) in reads:
        guard = -predicate if insn.guard.modifiers else predicate
    slots = _slots(insn.slots, timing.reuse_slots) if timing.pair_place == 1 else ()
    return Step(timing, reads, sources, writes, guard, leaving, insn.waits, slots)


@lru_cache(1 << 12)
def _timing(
    model: TimingModel,
    graphics: bool,
    mnemonic: str,
    modifiers: tuple[str, ...],
    unit: str,
    traits: frozenset[str],
    circumstances: tuple[bool, ...],
) -> Timing:
    names = [mnemonic, *[f"{prefix}.{modifier}" for modifier in modifiers for prefix in ("", mnemonic)]]
    machine = {
        "any",
        *traits,
        *compress(("constant", "unguarded", "push", "phased", "call_out"), circumstances),
    }
    if Trait.TEXTURE not in traits:
        machine.discard("phased")
    return model.of_machine(unit, graphics, names, machine)


def _slots(numbers: tuple[int | None, ...], use: str) -> tuple[int | None, ...]:
    a, b, c = numbers
    if use == "packed":
        b, c = c, None
    return _SLOT_IDS.get(a), _SLOT_IDS.get(b), _SLOT_IDS.get(c)


def _is_filler(insn: Decoded) -> bool:
    return insn.mnemonic == "DEPBAR" or (insn.mnemonic == "NOP" and not insn.modifiers and not insn.reads)


class KernelListing(Listing):
    """The NOPs at the end, and the branch to itself among them, are never run and are no steps."""

    noun = "kernel"
    remedy = "schedule it first, or disassemble it with `nvdisasm -hex`, which shows them"

    def __init__(self, kernel: Kernel, target: Target, without_fillers: bool) -> None:
        self.model, self._kernel = timing_model(target), kernel
        if target.chip.family != kernel.chip.family:
            raise NvtargetError(f"{kernel.name} is code for {kernel.chip}, and not for {target.chip}")
        decoded = [decode(insn.word) for insn in kernel.instructions]
        self._end = self._end_of_code(decoded)
        drops = without_fillers and not self.pinned
        # The last stays in any case, since a branch to it must have somewhere to go.
        keeps = [not (drops and _is_filler(decoded[n])) or n == self._end - 1 for n in range(self._end)]
        # From steps to the kernel's positions; and from those to the step that is there, or next.
        self._origins = [position for position, keep in enumerate(keeps) if keep]
        self._positions = list(accumulate(keeps, initial=0))
        self.instructions = [kernel.instructions[origin] for origin in self._origins]
        self._decoded = [decoded[origin] for origin in self._origins]

        self._named = {
            position: self._targets(position)
            for position, insn in enumerate(self._decoded)
            if insn.flow is not _NEXT
        }
        self.hidden_targets = None in self._named.values()
        self.unreadable = self._find_unreadable()
        paths = Paths(self._blocks())
        self.flow, self.untaken = paths.flow, paths.untaken
        graphics = any(Trait.GRAPHICS in traits for traits in {insn.traits for insn in self._decoded})
        leavings = {position: self._leaving(position, paths, graphics) for position in self._named}
        self.steps = [
            _step(self.model, insn.word, graphics, insn.reuse & _PHASE_BITS != 0, leavings.get(position))
            for position, insn in enumerate(self.instructions)
        ]

    @cached_property
    def pinned(self) -> bool:
        return self._kernel.pinned

    def _end_of_code(self, decoded: Sequence[Decoded]) -> int:
        for position in reversed(range(len(decoded))):
            insn = decoded[position]
            spins = (
                insn.mnemonic == "BRA"
                and not insn.conditional
                and self._kernel.targets(position) == (position,)
            )
            if insn.mnemonic != "NOP" and not spins:
                return position + 1
        return 0

    def _targets(self, position: int) -> list[int] | None:
        targets = self._kernel.targets(self._origins[position])
        return None if targets is None else [self._positions[min(target, self._end)] for target in targets]

    def _find_unreadable(self) -> list[Finding]:
        findings = [
            self._unreadable(position, "unknown-word", f"the word {insn.word:#018x} is no known instruction")
            for position, insn in enumerate(self.instructions)
            if not self._decoded[position].known
        ]
        for position, targets in self._named.items():
            if targets is None and (address := branch_address(self.instructions[position])) is not None:
                text = f"{self.op_name(position)} points at {address:#x}, where the kernel has no instruction"
                findings.append(self._unreadable(position, "unknown-target", text))
        return findings

    def _unreadable(self, position: int, rule: str, message: str) -> Finding:
        insn = self.instructions[position]
        why = "We cannot tell what runs here. The code may be cut short, or be for another chip."
        return Finding("error", "op", rule, message, insn.location, why, insn, index=position)

    def _blocks(self) -> list[Block]:
        decoded = self._decoded
        self.targets = {target for targets in self._named.values() for target in targets or ()}
        self.targets.update(position + 1 for position in self._named if decoded[position].flow is Flow.CALL)
        ends = {position + 1 for position in self._named if decoded[position].flow is not Flow.PUSH}
        blocks = []
        for start, stop in pairwise(sorted({0, len(decoded), *self.targets, *ends})):
            pushes = [
                Entry((insn.stack, insn.mnemonic), target)
                for position, insn in enumerate(decoded[start:stop], start)
                if insn.flow is Flow.PUSH and insn.stack
                for target in self._named[position] or ()
            ]
            block, last = Block(range(start, stop), pushes), decoded[stop - 1]
            if last.flow not in (Flow.NEXT, Flow.PUSH, Flow.CALL_OUT):
                jumps = self._named[stop - 1]
                block = block._replace(falls_through=last.conditional, jumps=jumps or ())
                if last.flow is Flow.CALL:
                    block = block._replace(call=Entry(("return",), stop))
                elif last.flow is Flow.POP:
                    block = block._replace(pop=last.stack)
                elif last.flow is Flow.INDIRECT and jumps is None:
                    block = block._replace(pop="PRET")  # A call through a pointer, which comes back there.
            blocks.append(block)
        return blocks

    def _leaving(self, position: int, paths: Paths, graphics: bool) -> Leaving | None:
        insn = self._decoded[position]
        if insn.flow is Flow.PUSH:
            return None
        if insn.mnemonic == "EXIT":
            return Leaving.GRAPHICS_EXIT if graphics else Leaving.EXIT
        if (
            insn.flow is Flow.CALL_OUT
            or (insn.flow is Flow.INDIRECT and position in paths.matched)
            or (insn.stack == "return" and position in paths.unmatched)
        ):
            return Leaving.CALL_OUT
        # After a jump to an unknown place, the stack is unknown too.
        is_lost = insn.flow is Flow.POP and (self.hidden_targets or position in paths.unmatched)
        return Leaving.UNKNOWN_JUMP if is_lost or self._named[position] is None else Leaving.JUMP

    def op_name(self, position: int) -> str:
        return self._decoded[position].mnemonic

    def register_name(self, register: int) -> str:
        letter = {DataFile.GPR: "R", DataFile.PREDICATE: "P"}.get(file_of(register))
        return f"{letter}{number_of(register)}" if letter else "CC"

    def place(self, position: int) -> str:
        insn = self.instructions[position]
        if isinstance(insn.location, Address):
            return f"{insn.location.line:#06x}"
        return super().place(position) if insn.location else f"{insn.address:#06x}"

    def rebuilt(self, schedule: Sequence[Placed]) -> Kernel:
        kernel, nop = self._kernel, assemble("NOP")[0]
        # Nops go after a label, so that every path meets them.
        runs = []
        for step, code, nops_before, nops_after in schedule:
            old = self.instructions[step]
            if old.reuse and Trait.TEXTURE in self._decoded[step].traits:
                code = attrs.evolve(code, reuse=old.reuse & _PHASE_BITS)
            run = [MachineInstruction(old.word, code, old.address, old.location)]
            if nops_before or nops_after:
                before, after = (
                    [MachineInstruction(nop, c) for c in codes] for codes in (nops_before, nops_after)
                )
                run = before + run + after
            runs.append(run)
        blocks: dict[int, list[MachineInstruction]] = {origin: [] for origin in range(self._end)}
        blocks |= zip(self._origins, runs, strict=True)
        for origin, insn in enumerate(kernel.instructions[self._end :], self._end):
            blocks[origin] = [attrs.evolve(insn, control=insn.control or ControlCode(), flags=0)]
        return kernel.rearranged(blocks)
