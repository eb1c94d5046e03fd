"""The one walk over the registers of an instruction, for reading them and for replacing them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from enum import auto
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs

from ..errors import NvtargetError, require
from ..vocabulary import Word
from .operands import PLAIN, Memory, Operand, Register, registers_in, whole_registers

if TYPE_CHECKING:
    from .instruction import Instruction


class Place(Word):
    """Where an instruction names a register. Only a result is written."""

    RESULT = auto()
    SOURCE = auto()
    INDEX = auto()
    GUARD = auto()


class Use(NamedTuple):
    """`slot` counts among the results or the sources. `operand` is what stands there."""

    register: Register
    place: Place
    slot: int
    operand: Operand


_RESULT, _SOURCE, _INDEX, _GUARD = Place  # Looking up an enum member is slow.
_new_tuple = tuple.__new__  # Every pass walks, and this takes half the time of calling `Use`.


def uses(insn: Instruction) -> list[Use]:
    """The registers of the results, the sources and the guard, in that order, each at its true width."""
    found = []
    for place, operands in ((_RESULT, insn.results), (_SOURCE, insn.sources)):
        for slot, operand in enumerate(operands):
            if type(operand) is Register:
                found.append(_new_tuple(Use, (operand, place, slot, operand)))
            elif type(operand) is Memory:
                found += [Use(index, _INDEX, slot, operand) for index in registers_in(operand)]
    if insn.guard:
        found.append(Use(insn.guard, _GUARD, 0, insn.guard))
    short = insn._shape.signature.printed_short
    if short and len(insn.sources) == short[0] + 1:
        found = [_widened(use, *short) for use in found]
    return found


def _widened(use: Use, slot: int, count: int) -> Use:
    register = use.register
    if (use.place, use.slot) != (_SOURCE, slot) or register.count > 1 or register.virtual or register.half:
        return use
    return use._replace(register=attrs.evolve(register, count=count))


def replaced(
    insn: Instruction, new: Callable[[Use], Register]
) -> tuple[tuple[Operand, ...], tuple[Operand, ...], Register | None]:
    """The results, sources and guard with `new(use)` for each register. Modifiers stay."""
    pending = iter(uses(insn))
    return (
        tuple([_replaced(operand, pending, new) for operand in insn.results]),
        tuple([_replaced(operand, pending, new) for operand in insn.sources]),
        insn.guard and _replaced(insn.guard, pending, new),
    )


def _replaced(old: Any, pending: Iterator[Use], new: Callable[[Use], Register]) -> Any:
    if type(old) is Register:
        use = next(pending)
        register = new(use)
        if use.register.count != old.count and not register.virtual:  # As short as it was printed.
            register = attrs.evolve(register, count=old.count)
        return register.with_modifiers(old.modifiers)
    if type(old) is Memory and (old.index or old.second_index):
        index, second_index = _replaced(old.index, pending, new), _replaced(old.second_index, pending, new)
        return attrs.evolve(old, index=index, second_index=second_index)
    return old


def renamed(use: Use, names: Mapping[Register, Register]) -> Register:
    """A register's new name, whether `names` has it as it is written or has the whole registers in it."""
    register = use.register.with_modifiers(PLAIN)
    written = use.operand.with_modifiers(PLAIN) if use.place is _SOURCE else register
    for key in (register, written):
        if isinstance(key, Register) and key in names:
            return require(names[key], Register, "a new register")
    parts = whole_registers(attrs.evolve(register, half=""))
    if not any(part in names for part in parts):
        return register
    new = tuple(require(names.get(part, part), Register, "a new register") for part in parts)
    run = attrs.evolve(new[0], count=register.count, half=register.half)
    if len(new) > 1 and whole_registers(run) != new:
        found = ", ".join(map(str, new))
        raise NvtargetError(f"{register} cannot become {found}: its registers must stay in one run")
    return run
