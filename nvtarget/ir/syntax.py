"""Which words Mesa's dumps write after which ops."""

from __future__ import annotations

import re

from ..errors import NvtargetError, nearest, quoted
from ..vocabulary import Op

_ORDER = list(Op)

# Written without a type, and with a target.
FLOW_OPS = frozenset(_ORDER[_ORDER.index(Op.BRA) : _ORDER.index(Op.JOIN) + 1])
# Written with a target, slots and a mask.
TEXTURE_OPS = frozenset([*_ORDER[_ORDER.index(Op.TEX) : _ORDER.index(Op.SULEA) + 1], Op.SUQ])
SCALAR_TEXTURE_OPS = {"texs": Op.TEX, "texlods": Op.TXL, "texfetchs": Op.TXF, "texgathers": Op.TXG}
LABEL = re.compile(r"[A-Za-z_]\w*:-?\d{1,9}", re.ASCII)

_ATOMIC = "add min max inc dec and or xor cas exch"
_INTERPOLATION = "cent off samp pass mul flat sc"
_SUBOPS = dict.fromkeys(FLOW_OPS, "ind abs") | {
    Op.JOIN: "",  # `join abs` is the op abs, with a prefix.
    Op.ATOM: _ATOMIC,
    Op.SUREDB: _ATOMIC,
    Op.SUREDP: _ATOMIC,
    Op.LINTERP: _INTERPOLATION,
    Op.PINTERP: _INTERPOLATION,
    Op.LOAD: "lock unlock cv",
    Op.STORE: "lock unlock",
    Op.BAR: "sync arrive red and or popc",
    Op.CCTL: "iv ivall",
    Op.EMIT: "restart",
    Op.PIXLD: "count covmask covered offset cent_offset sampleid",
    Op.RCP: "64h",
    Op.RSQ: "64h",
    Op.SHFL: "idx up down bfly",
    Op.SUBFM: "3d",
    Op.XMAD: "psl mrg clo chi csfu cbcc h0 h1",
}
SUBOP_WORDS = frozenset(" ".join(_SUBOPS.values()).split()) | {"patch"}
NUMBERED_SUBOP = re.compile(r"\(SUBOP:(\d{1,5})\)", re.ASCII)

_FLAT_OR_LAYERED = "1D 2D CUBE 1D_ARRAY 2D_ARRAY CUBE_ARRAY RECT"
TEXTURE_TARGETS = frozenset(
    [name + shadow for name in _FLAT_OR_LAYERED.split() for shadow in ("", "_SHADOW")]
    + ["3D", "2D_MS", "2D_MS_ARRAY", "BUFFER"]
)


def subop_words(op: Op) -> list[str]:
    return [*_SUBOPS.get(op, "").split(), "patch"]


def is_subop(op: Op, word: str) -> bool:
    return word in subop_words(op) or NUMBERED_SUBOP.fullmatch(word) is not None


def check_subops(op: Op, words: tuple[str, ...]) -> None:
    for word in words:
        if not is_subop(op, word):
            raise NvtargetError(f"{op.value} has no sub-op {quoted(word)}{nearest(word, subop_words(op))}")
