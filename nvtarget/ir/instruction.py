"""Instructions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any, Self

import attrs

from ..errors import Location, NvtargetError, nearest, quoted, require, require_all, require_within
from ..vocabulary import Condition, DataType, Modifier, Op, Rounding
from .control import ControlCode
from .node import Node
from .operands import PLAIN, Immediate, Memory, Operand, Register
from .shape import Shape, intern_key, intern_shape
from .syntax import FLOW_OPS, LABEL, SCALAR_TEXTURE_OPS, TEXTURE_OPS, TEXTURE_TARGETS

_set = object.__setattr__


@attrs.frozen(repr=False)
class Texture(Node):
    """What a texture or surface op works on. `component` is the one that texgather gathers."""

    target: str = "2D"
    resource: int = 0
    sampler: int = 0
    mask: str = "rgba"
    component: str = attrs.field(default="", kw_only=True)
    scalar: bool = attrs.field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if require(self.target, str, "target") not in TEXTURE_TARGETS:
            hint = nearest(self.target, TEXTURE_TARGETS)
            raise NvtargetError(f"unknown texture target {quoted(self.target)}{hint}")
        require_within(self.resource, -1, 0xFFFF, "resource")
        require_within(self.sampler, -1, 0xFFFF, "sampler")
        if not re.fullmatch("[r_][g_][b_][a_]", require(self.mask, str, "mask")):
            raise NvtargetError(f"expected a mask such as rgba or r_b_, not {quoted(self.mask)}")
        if self.component not in ("", "r", "g", "b", "a"):
            raise NvtargetError(f"a component is r, g, b or a, not {quoted(self.component)}")

    def __str__(self) -> str:
        slots = f"$r{self.resource} $s{self.sampler}"
        return " ".join(filter(None, [self.target, slots, self.component, self.mask]))


def _operands(operands: Iterable[Operand]) -> tuple[Operand, ...]:
    try:
        return tuple(operands)
    except TypeError:
        raise NvtargetError(
            f"results and sources are sequences of operands, not {quoted(operands)}"
        ) from None


def _words(words: Iterable[str]) -> tuple[str, ...]:
    return words if type(words) is tuple else require_all(words, str, "subops")


@attrs.frozen(repr=False, eq=False)
class Instruction(Node):
    """One instruction. Equality goes by the bits of its immediates, and leaves out its location."""

    op: Op
    type: DataType = DataType.NONE
    results: tuple[Operand, ...] = attrs.field(default=(), converter=_operands)
    sources: tuple[Operand, ...] = attrs.field(default=(), converter=_operands)
    source_type: DataType = attrs.field(default=attrs.Factory(attrgetter("type"), True), kw_only=True)
    saturate: bool = attrs.field(default=False, kw_only=True)
    guard: Register | None = attrs.field(default=None, kw_only=True)
    guard_condition: Condition | None = attrs.field(default=None, kw_only=True)
    comparison: Condition | None = attrs.field(default=None, kw_only=True)
    rounding: Rounding | None = attrs.field(default=None, kw_only=True)
    subops: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_words)
    ftz: bool = attrs.field(default=False, kw_only=True)
    dnz: bool = attrs.field(default=False, kw_only=True)
    post_multiply: int = attrs.field(default=0, kw_only=True)
    texture: Texture | None = attrs.field(default=None, kw_only=True)
    target: str | None = attrs.field(default=None, kw_only=True)
    join: bool = attrs.field(default=False, kw_only=True)
    exit: bool = attrs.field(default=False, kw_only=True)
    control: ControlCode | None = attrs.field(default=None, kw_only=True)
    location: Location | None = attrs.field(default=None, kw_only=True, eq=False)
    _shape: Shape = attrs.field(init=False, eq=False)
    # In a load or a mov, what it reads and as which type; else None.
    _key: object = attrs.field(init=False, eq=False)

    def __attrs_post_init__(self) -> None:
        source_type, guarded = self.source_type, self.guard is not None
        try:
            operands = [o._shape or o._shape_as(source_type) for o in self.results + self.sources]
            shape = intern_shape(
                self.op,
                self.type,
                source_type,
                self.saturate,
                guarded,
                self.join,
                self.subops,
                len(self.results),
                *operands,
            )
        except (AttributeError, TypeError):
            raise NvtargetError(self._wrong_arguments()) from None
        _set(self, "_shape", shape)
        _set(self, "_key", intern_key(self.sources[0]._key, shape) if shape.loads else None)
        if guarded or self.guard_condition or self.target is not None or self.texture is not None:
            self._check_guard_and_target()
        if self.comparison is not None or self.rounding is not None or self.post_multiply:
            self._check_arithmetic()
        if self.control is not None and type(self.control) is not ControlCode:
            require(self.control, ControlCode, "control")
        if self.location is not None and type(self.location) is not Location:
            require(self.location, Location, "location")

    def _wrong_arguments(self) -> str:
        for operand in self.results + self.sources:
            if not isinstance(operand, Operand):
                return f"expected an operand, such as Register(0) or Immediate(1), not {quoted(operand)}"
        return "op must be an Op, the types DataTypes, saturate and join bools, and subops strings"

    def _check_guard_and_target(self) -> None:
        if self.guard_condition is not None:
            require(self.guard_condition, Condition, "guard_condition")
        if self.guard is not None or self.guard_condition:
            modifiers = require(self.guard, Register, "guard").modifiers
            if modifiers is not PLAIN and (modifiers is not Modifier.NOT or self.guard_condition):
                raise NvtargetError("a guard is a register, inverted with ~ or tested by guard_condition")
        if self.target is not None and not (
            self.op in FLOW_OPS and LABEL.fullmatch(require(self.target, str, "target"))
        ):
            raise NvtargetError(f'only a flow op has a target, such as "BB:3", not {quoted(self.target)}')
        if self.texture is not None:
            scalar = require(self.texture, Texture, "texture").scalar
            if self.op not in (SCALAR_TEXTURE_OPS.values() if scalar else TEXTURE_OPS):
                raise NvtargetError(f"{self.op.value} takes no {'scalar ' * scalar}texture")

    def _check_arithmetic(self) -> None:
        require_within(self.post_multiply, -99, 99, "post_multiply")
        if self.comparison is not None:
            require(self.comparison, Condition, "comparison")
        if self.rounding is not None:
            require(self.rounding, Rounding, "rounding")

    def with_source(self, s: int, operand: Operand) -> Self:
        """The same instruction with another operand, modifiers and all, as source `s`."""
        s = self._slot(s)
        return attrs.evolve(self, sources=(*self.sources[:s], operand, *self.sources[s + 1 :]))

    def with_registers(self, new: Mapping[Register, Register]) -> Self:
        """The same instruction with registers renamed, in addresses and the guard too. Modifiers stay."""

        def renamed(operand: Any) -> Any:
            if isinstance(operand, Memory):
                return attrs.evolve(
                    operand, index=renamed(operand.index), second_index=renamed(operand.second_index)
                )
            if isinstance(operand, Register) and (plain := operand.with_modifiers(PLAIN)) in new:
                return require(new[plain], Register, "a new register").with_modifiers(operand.modifiers)
            return operand

        results, sources = map(renamed, self.results), map(renamed, self.sources)
        return attrs.evolve(self, results=results, sources=sources, guard=renamed(self.guard))

    def _slot(self, s: int) -> int:
        if not 0 <= require(s, int, "the source index") < len(self.sources):
            raise NvtargetError(f"there is no source {quoted(s)}: `{self}` has {len(self.sources)}, from 0")
        return s

    @property
    def reads(self) -> frozenset[Register]:
        """The registers of its sources, addresses and guard, wide ones in full."""
        return frozenset([whole for register in self._read() for whole in register._whole()])

    @property
    def writes(self) -> frozenset[Register]:
        """The registers among its results, wide ones in full."""
        return frozenset([whole for r in self.results if isinstance(r, Register) for whole in r._whole()])

    def _read(self, guard: bool = True) -> list[Register]:
        sources = list(self.sources)
        if self.op is Op.TXD and len(sources) == 2:
            gradients = sources[1]
            if isinstance(gradients, Register) and gradients.count == 1 and not gradients.virtual:
                sources[1] = Register(gradients.number, count=4)  # Mesa prints this one without its suffix.
        sources += [result for result in self.results if isinstance(result, Memory)]
        if guard and self.guard:
            sources.append(self.guard)
        return [register for operand in sources for register in operand._registers()]

    def _identity(self) -> tuple[object, ...]:
        sources = [
            (s.bits(self.source_type), s.modifiers) if type(s) is Immediate else s for s in self.sources
        ]
        return (_all_but_sources(self), *sources)

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Instruction) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        # Text leaves out a flow op's types and results, unless it has some.
        bare = self.op in FLOW_OPS and self.type is self.source_type is DataType.NONE and not self.results
        results = [str(result) for result in self.results]
        words = [
            self.control and str(self.control),
            self.join and "join",
            self.guard_condition and self.guard_condition.value,
            self.guard and str(self.guard),
            self.saturate and "sat",
            self.op.value + "s" * bool(self.texture and self.texture.scalar),
            *self.subops,
            self.texture and str(self.texture),
            self.post_multiply and f"x2^{self.post_multiply}",
            self.dnz and "dnz",
            self.ftz and "ftz",
            self.target,
            not bare and self.type.value,
            self.rounding and self.rounding.value,
            *(["{", *results, "}"] if len(results) > 1 else results or [not bare and "#"]),
            self.comparison and self.comparison.value,
            self.source_type is not self.type and self.source_type.value,
            *[source._text(self.source_type) for source in self.sources],
            self.exit and "exit",
        ]
        return " ".join([word for word in words if isinstance(word, str)])


_all_but_sources = attrgetter(*[f.name for f in attrs.fields(Instruction) if f.eq and f.name != "sources"])
