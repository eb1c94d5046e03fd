"""The control code that each Maxwell and Pascal instruction carries."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

import attrs

from ..errors import require, require_all, require_within
from .node import Node

# What the fields of the code can hold.
BARRIERS = 6
LONGEST_STALL = 15
CODE_BITS = 21
NO_BARRIER = 7


def _barriers(numbers: Iterable[int]) -> frozenset[int]:
    return frozenset(require_all(numbers, int, "wait"))


@attrs.frozen(repr=False)
class ControlCode(Node):
    """Wait for the barriers in `wait`, issue, set the other two, and then stall for some cycles."""

    stall: int = 1
    yields: bool = attrs.field(default=True, kw_only=True)
    write_barrier: int | None = attrs.field(default=None, kw_only=True)
    read_barrier: int | None = attrs.field(default=None, kw_only=True)
    wait: frozenset[int] = attrs.field(default=frozenset(), kw_only=True, converter=_barriers)
    reuse: int = attrs.field(default=0, kw_only=True)

    def __attrs_post_init__(self) -> None:
        require_within(self.stall, 0, LONGEST_STALL, "a stall")
        require_within(self.reuse, 0, 15, "reuse")
        require(self.yields, bool, "yields")
        for barrier in (self.write_barrier, self.read_barrier, *self.wait):
            if barrier is not None:
                require_within(barrier, 0, BARRIERS - 1, "a barrier")

    @classmethod
    def from_bits(cls, bits: int) -> Self:
        require_within(bits, 0, (1 << CODE_BITS) - 1, "a control code")
        write, read = (None if field == NO_BARRIER else field for field in (bits >> 5 & 7, bits >> 8 & 7))
        return cls(
            bits & 15,
            yields=not bits & 16,
            write_barrier=write,
            read_barrier=read,
            wait=[barrier for barrier in range(BARRIERS) if bits >> 11 + barrier & 1],
            reuse=bits >> 17,
        )

    @property
    def bits(self) -> int:
        write, read = (NO_BARRIER if b is None else b for b in (self.write_barrier, self.read_barrier))
        wait = sum(1 << barrier for barrier in self.wait)
        return self.stall | (not self.yields) << 4 | write << 5 | read << 8 | wait << 11 | self.reuse << 17

    def __str__(self) -> str:
        wait = "".join(str(barrier) if barrier in self.wait else "-" for barrier in range(BARRIERS))
        read, write = ("-" if b is None else b for b in (self.read_barrier, self.write_barrier))
        return f"[B{wait}:R{read}:W{write}:{'Y' if self.yields else '-'}:S{self.stall:02}]"
