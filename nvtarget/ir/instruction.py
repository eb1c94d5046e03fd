"""Instructions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any, final

import attrs

from ..errors import Location, NvtargetError, nearest, quoted, require, require_all, require_within
from ..vocabulary import Condition, DataType, Modifier, Op, Rounding
from .control import ControlCode
from .node import Node
from .operands import PLAIN, Immediate, Memory, Operand, Register
from .shape import Shape, intern_key, intern_shape
from .syntax import FLOW_OPS, LABEL, SCALAR_TEXTURE_OPS, TEXTURE_OPS, TEXTURE_TARGETS

_new, _set = object.__new__, object.__setattr__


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


@final
@attrs.frozen(repr=False, eq=False, init=False)
class Instruction(Node):
    """One instruction. Equality goes by the bits of its immediates, and leaves out its location."""

    op: Op
    type: DataType
    results: tuple[Operand, ...]
    sources: tuple[Operand, ...]
    source_type: DataType
    saturate: bool
    guard: Register | None
    guard_condition: Condition | None
    comparison: Condition | None
    rounding: Rounding | None
    subops: tuple[str, ...]
    ftz: bool
    dnz: bool
    post_multiply: int
    texture: Texture | None
    target: str | None
    join: bool
    exit: bool
    control: ControlCode | None
    location: Location | None = attrs.field(eq=False)
    _shape: Shape = attrs.field(init=False, eq=False)
    # In a load or a mov, what it reads and as which type; else None.
    _key: object = attrs.field(init=False, eq=False)

    def __init__(
        self,
        op: Op,
        type: DataType = DataType.NONE,
        results: Iterable[Operand] = (),
        sources: Iterable[Operand] = (),
        *,
        source_type: DataType | None = None,
        saturate: bool = False,
        guard: Register | None = None,
        guard_condition: Condition | None = None,
        comparison: Condition | None = None,
        rounding: Rounding | None = None,
        subops: Iterable[str] = (),
        ftz: bool = False,
        dnz: bool = False,
        post_multiply: int = 0,
        texture: Texture | None = None,
        target: str | None = None,
        join: bool = False,
        exit: bool = False,
        control: ControlCode | None = None,
        location: Location | None = None,
    ) -> None:
        source_type = type if source_type is None else source_type
        try:
            results, sources = tuple(results), tuple(sources)
            subops = subops if subops.__class__ is tuple else require_all(subops, str, "subops")
            form = (op, type, source_type, saturate, guard, guard_condition, comparison, rounding,
                    subops, ftz, dnz, post_multiply, texture, target, join, exit)  # fmt: skip
            parts = body(form, results, sources)
        except (AttributeError, TypeError):
            raise _wrong_arguments(op, type, source_type, results, sources, subops) from None
        _set(self, "__class__", _Unfrozen)
        assemble(parts, control, location, self)
        if guard is not None or guard_condition or target is not None or texture is not None:
            self._check_guard_and_target()
        if comparison is not None or rounding is not None or post_multiply:
            self._check_arithmetic()
        if control is not None and control.__class__ is not ControlCode:
            require(control, ControlCode, "control")
        if location is not None and location.__class__ is not Location:
            require(location, Location, "location")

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

    def with_source(self, s: int, operand: Operand) -> Instruction:
        """The same instruction with another operand, modifiers and all, as source `s`."""
        s = self._slot(s)
        if not isinstance(operand, Operand):
            raise _not_an_operand(operand)
        return self._with_sources((*self.sources[:s], operand, *self.sources[s + 1 :]))

    def _with_sources(self, sources: tuple[Operand, ...]) -> Instruction:
        return assemble(body(form_of(self), self.results, sources), self.control, self.location)

    def _with_control(self, control: ControlCode | None) -> Instruction:
        return assemble(
            (form_of(self), self.results, self.sources, self._shape, self._key), control, self.location
        )

    def with_registers(self, new: Mapping[Register, Register]) -> Instruction:
        """The same instruction with registers renamed, in addresses and the guard too. Modifiers stay."""

        if not isinstance(new, Mapping):
            raise NvtargetError(f"expected a mapping from registers to registers, not {quoted(new)}")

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
        return (form_of(self), self.results, self.control, *sources)

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Instruction) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        # Text leaves out a flow op's type and results, unless what follows would then be misread.
        bare = (
            self.op in FLOW_OPS
            and self.type is self.source_type is DataType.NONE
            and not (self.results or self.rounding or self.comparison)
            and all(type(source) is not Immediate and not source.modifiers for source in self.sources)
        )
        results = " ".join(map(str, self.results))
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
            f"{{ {results} }}" if len(self.results) > 1 else results or (not bare and "#"),
            self.comparison and self.comparison.value,
            self.source_type is not self.type and self.source_type.value,
            *[source._text(self.source_type) for source in self.sources],
            self.exit and "exit",
        ]
        return " ".join([word for word in words if isinstance(word, str)])


class _Unfrozen(Instruction):  # type: ignore[misc]
    """An instruction whose fields are being set. Going round a frozen __setattr__ costs ten times as much."""

    __slots__ = ()
    __setattr__ = object.__setattr__
    __delattr__ = object.__delattr__


# An instruction's form is all of it but its operands, its control code and its location.
Form = tuple[Any, ...]
form_of = attrgetter(
    *[f.name for f in attrs.fields(Instruction) if f.eq and f.name not in ("results", "sources", "control")]
)


# All of an instruction but its control code and its location.
Body = tuple[Form, tuple[Operand, ...], tuple[Operand, ...], Shape, object]


def body(form: Form, results: tuple[Operand, ...], sources: tuple[Operand, ...]) -> Body:
    op, type, source_type, saturate, guard, _, _, _, subops, _, _, _, _, _, join, _ = form
    parts = [op, type, source_type, saturate, guard is not None, join, subops, len(results)]
    for operand in results + sources:
        parts.append(operand._shape or operand._shape_as(source_type))
    shape = intern_shape(*parts)
    return form, results, sources, shape, intern_key(sources[0]._key, shape) if shape.loads else None


def assemble(
    parts: Body, control: ControlCode | None, location: Location | None, new: Any = None
) -> Instruction:
    """The quick way to an instruction, for parts that are known to be of the right types."""
    if new is None:
        new = _new(_Unfrozen)
    form, new.results, new.sources, new._shape, new._key = parts
    (new.op, new.type, new.source_type, new.saturate, new.guard, new.guard_condition, new.comparison,
     new.rounding, new.subops, new.ftz, new.dnz, new.post_multiply, new.texture, new.target, new.join,
     new.exit) = form  # fmt: skip
    new.control, new.location, new.__class__ = control, location, Instruction
    instruction: Instruction = new
    return instruction


def _wrong_arguments(
    op: Any, type: Any, source_type: Any, results: Any, sources: Any, subops: Any
) -> NvtargetError:
    require(op, Op, "op"), require(type, DataType, "type"), require(source_type, DataType, "source_type")
    require_all(subops, str, "subops")
    for operand in require_all(results, object, "results") + require_all(sources, object, "sources"):
        if not isinstance(operand, Operand):
            return _not_an_operand(operand)
    return NvtargetError("saturate and join must be of type bool")


def _not_an_operand(value: object) -> NvtargetError:
    return NvtargetError(f"expected an operand, such as Register(0) or Immediate(1), not {quoted(value)}")
