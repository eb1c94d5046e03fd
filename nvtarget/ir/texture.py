"""What a texture or surface op works on."""

from __future__ import annotations

import re
from typing import Literal, get_args

import attrs

from ..errors import NvtargetError, nearest, quoted, require, require_within
from ..ops import TEXTURE_TARGETS
from .node import Node

Component = Literal["", "r", "g", "b", "a"]
_MASK = re.compile("[r_][g_][b_][a_]")


@attrs.frozen(repr=False)
class Texture(Node):
    """`component` is the one that texgather gathers. Slots and mask are None where an old dump has none."""

    target: str = "2D"
    resource: int | None = 0
    sampler: int | None = 0
    mask: str | None = "rgba"
    component: Component = attrs.field(default="", kw_only=True)
    scalar: bool = attrs.field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if require(self.target, str, "target") not in TEXTURE_TARGETS:
            hint = nearest(self.target, TEXTURE_TARGETS)
            raise NvtargetError(f"unknown texture target {quoted(self.target)}{hint}")
        require(self.scalar, bool, "scalar")
        if require(self.component, str, "component") not in get_args(Component):
            raise NvtargetError(f"a component is r, g, b or a, not {quoted(self.component)}")
        # Text has each part only after those before it.
        if (self.resource, self.sampler, self.mask) != (None, None, None):
            require_within(self.resource, -1, 0xFFFF, "resource")
            require_within(self.sampler, -1, 0xFFFF, "sampler")
        if (self.mask is not None or self.component) and not _MASK.fullmatch(require(self.mask, str, "mask")):
            raise NvtargetError(f"expected a mask such as rgba or r_b_, not {quoted(self.mask)}")

    def __str__(self) -> str:
        slots = None if self.resource is None else f"$r{self.resource} $s{self.sampler}"
        return " ".join(filter(None, [self.target, slots, self.component, self.mask]))
