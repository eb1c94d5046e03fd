"""Where on its line a part of an instruction stands."""

from __future__ import annotations

from ..errors import Location, NvtargetError
from ..ir import Instruction, Operand
from ..ir.printing import words_before_op
from ..vocabulary import modifier_words
from .instructions import SIZES, instruction_from, word_column
from .lines import split_line


def place_of(insn: Instruction, part: int | Operand | str | None) -> Location | None:
    """The place of a source (by index), an operand, "op" or "saturate"; failing that, of the instruction."""
    location = insn.location
    if not location or not (code := split_line(location.text)[3]):
        return location
    try:
        if instruction_from(code, location) != insn:  # A pass has changed it since.
            return location
    except NvtargetError:
        return location
    words = code.split()
    if isinstance(part, int):
        # Sources come last, each after its modifiers.
        later = sum(1 + len(modifier_words(source.modifiers)) for source in insn.sources[part:])
        index = len(words) - (words[-1] in SIZES) - insn.exit - later
    else:
        index = len(words_before_op(insn))
        if part == "saturate" and insn.saturate:
            index -= 1
        elif not isinstance(part, str | None):
            # The `$r0` of a texture's slots is no operand.
            after_op = index + (len(str(insn.texture).split()) if insn.texture else 0)
            candidates = range(0 if part is insn.guard else after_op, len(words))
            index = next((n for n in candidates if words[n] == str(part).split()[-1]), index)
    return location._replace(column=word_column(location, index))
