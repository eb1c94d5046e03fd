"""Forwarding what a load, mov, neg, abs or not reads into the instructions that use its result."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ..ir import Immediate, Instruction, Memory, Operand, Register
from ..ir.operands import PLAIN, operand_shape
from ..ir.walk import Place, uses
from ..verifier.commute import commuted
from ..vocabulary import DataFile, DataType, Modifier, Op
from .meaning import MODIFIER_OPS, composed, slot_type, uses_flags
from .ssa import Body

_PASSED_ON = {Op.MOV: PLAIN, Op.LOAD: PLAIN} | {op: m for m, op in MODIFIER_OPS.items() if op is not Op.SAT}
_READ_ONLY = (DataFile.MEMORY_CONST, DataFile.SHADER_INPUT)
# Far more than real code needs. Without a limit, a long chain could take quadratic time, a link at a time.
_MOST_REPLACEMENTS = 16
_WRAPPING = (Op.ADD, Op.SUB, Op.SHLADD)


class _Alias(NamedTuple):
    """A register that is only another name for an operand, as it was read at `position`."""

    register: Register
    operand: Operand
    type: DataType
    flushes_denormals: bool
    position: int


def forward_operands(body: Body) -> None:
    """A definition goes only when every user takes it, so that is tried for each before anything less is."""
    for choices in reversed(_renamings(body)):
        _forward(body, choices, all_or_none=True)
    for load in _loads(body):
        _forward(body, [load], all_or_none=True)
    for position in list(body.live):
        if alias := _alias(body, position):
            _forward(body, [alias], all_or_none=False)


def _alias(body: Body, position: int) -> _Alias | None:
    insn = body.live.get(position)
    if (
        not insn
        or insn.op not in _PASSED_ON
        or len(insn.sources) != 1
        or not (result := body.defines(position))
    ):
        return None
    if (
        insn.saturate
        or insn.subops
        or insn.rounding
        or insn.post_multiply
        or insn.type is not insn.source_type
    ):
        return None
    (source,) = insn.sources
    if type(source) is Register:
        fits = (source.file, source.count, source.half) == (result.file, result.count, result.half)
    else:
        fits = result.file is DataFile.GPR
    modifiers = composed(_PASSED_ON[insn.op], source.modifiers)
    if modifiers is None or not fits or not body.is_settled(source, position):
        return None
    return _Alias(result, source.with_modifiers(modifiers), insn.type, insn.ftz or insn.dnz, position)


def _renamings(body: Body) -> list[list[_Alias]]:
    """For each copy, neg, abs and not of a register: the start of its chain, and then its own source."""
    found: dict[int | None, list[_Alias]] = {}
    for position, insn in body.live.items():
        if insn.sources and type(insn.sources[0]) is Register and (alias := _alias(body, position)):
            found[position] = [alias]
            for root in found.get(body.definition(alias.operand, position), [])[:1]:
                modifiers = composed(alias.operand.modifiers, root.operand.modifiers)
                types = {link.type for link in (root, alias) if link.operand.modifiers} or {alias.type}
                if modifiers is not None and len(types) == 1 and root.type.size == alias.type.size:
                    flushes = root.flushes_denormals or alias.flushes_denormals
                    operand = root.operand.with_modifiers(modifiers)
                    found[position].insert(0, _Alias(alias.register, operand, types.pop(), flushes, position))
    return list(found.values())


def _loads(body: Body) -> list[_Alias]:
    """Those that compete with the fewest others come first, and zeros, which take no room, last."""
    loads = [alias for p in body.live if (alias := _alias(body, p)) and type(alias.operand) is not Register]
    zeros = {load.position for load in loads if operand_shape(load.operand, load.type).zero}
    wanted = Counter(
        user for load in loads if load.position not in zeros for user in body.users(load.register)
    )

    def rivals(load: _Alias) -> tuple[bool, int]:
        return load.position in zeros, sum([wanted[user] - 1 for user in body.users(load.register)])

    return sorted(loads, key=rivals)


def _forward(body: Body, choices: list[_Alias], *, all_or_none: bool) -> None:
    register, changed = choices[0].register, {}
    for user in body.users(register):
        new = next(filter(None, (_substituted(body, user, alias) for alias in choices)), None)
        if all_or_none and (
            not new
            or any(
                _same(read, register)
                for read in [u.register for u in uses(new) if u.place is not Place.RESULT]
            )
        ):
            return
        if new:
            changed[user] = new
    for user, insn in changed.items():
        body.replace(user, insn)


def _same(operand: Operand, register: Register) -> bool:
    return (
        type(operand) is Register
        and operand.number == register.number
        and operand.file is register.file
        and operand.virtual
    )


def _substituted(body: Body, user: int, alias: _Alias) -> Instruction | None:
    """The user with the alias's operand wherever it can go, and its sources swapped if that helps."""
    old = insn = body.live[user]
    if body.replacements[user] > _MOST_REPLACEMENTS:
        return None
    if user <= alias.position or (alias.flushes_denormals and not (insn.ftz or insn.dnz)):
        return None
    writable = type(alias.operand) is Memory and alias.operand.file not in _READ_ONLY
    if writable and body.epochs[user] != body.epochs[alias.position]:
        return None
    for slot in range(len(old.sources)):
        if _same(insn.sources[slot], alias.register):
            new = _placed(body, insn, slot, alias)
            if not (new and body.no_worse(insn, new)):
                swapped = commuted(insn, body.target) if slot < 2 else None
                new = swapped and _placed(body, swapped, 1 - slot, alias)
                new = new if new and body.no_worse(insn, new) else None
            insn = new or insn
    return None if insn is old else insn


def _placed(body: Body, insn: Instruction, slot: int, alias: _Alias) -> Instruction | None:
    operand, here, read_as = alias.operand, insn.sources[slot], slot_type(insn, slot)
    modifiers = composed(here.modifiers, operand.modifiers)
    plain_zero = operand.modifiers is PLAIN and operand_shape(operand, alias.type).zero
    if modifiers is None or not (plain_zero or read_as.size == alias.type.size == insn.source_type.size):
        return None
    if (
        isinstance(operand, Immediate)
        and not operand.raw
        and alias.type.is_float != insn.source_type.is_float
    ):
        operand = Immediate(operand.bits(alias.type), raw=True, modifiers=operand.modifiers)
    if operand.modifiers is not PLAIN:
        if not _means_the_same(operand.modifiers, alias.type, insn, read_as):
            return None
        if modifiers is not PLAIN and not body.target.isModSupported(insn, slot, modifiers):
            return None
    only_modifies = type(operand) is Register and operand.modifiers is not PLAIN
    if not only_modifies and not body.target.insnCanLoad(insn, slot, operand, body.stage):
        return None
    return insn.with_source(slot, operand.with_modifiers(modifiers))


def _means_the_same(modifiers: Modifier, written_as: DataType, insn: Instruction, read_as: DataType) -> bool:
    """Whether modifiers that were applied to one type do the same as part of `insn`, which reads another."""
    if modifiers is Modifier.NOT:
        return True
    if written_as.is_float or read_as.is_float:
        return written_as is read_as
    # The adder negates by carrying in, which shows in its flags and its saturation.
    if uses_flags(insn) or insn.saturate:
        return False
    return written_as is read_as or (Modifier.ABS not in modifiers and insn.op in _WRAPPING)
