"""What a texture or surface op works on."""

from __future__ import annotations

import re

import attrs

from ..errors import NvtargetError, nearest, quoted, require, require_within
from ..ops import TEXTURE_TARGETS
from .node import Node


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
