"""Lines of logs and pastes: taking off what surrounds them, and telling mistyped IR from other text."""

from __future__ import annotations

import re
from typing import Any

from ..ir.syntax import SUBOP_WORDS
from ..vocabulary import Condition
from .instructions import OPS, SIZES, TYPES

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*[mK]|[\ufeff\u200b]")
_QUOTING_AND_NUMBER = re.compile(r"[\s>]*+(?:([0-9]{1,9}):(?![0-9])\s*+)?")

_OPENERS = frozenset([*(spelling.split()[0] for spelling in OPS), *(c.value for c in Condition)])
# Whether some text begins as an instruction does.
opens_instruction = re.compile(rf"[$%]|\[B|(?:{'|'.join(sorted(_OPENERS))})(?!\S)").match
_VOCABULARY = _OPENERS | SUBOP_WORDS | SIZES | {"-", "#", "{", "}", "ftz", "rgba"}
_ENGLISH = frozenset(["and", "or", "not", "final"])
_UNMISTAKABLE = re.compile(
    r"[$%][rpca][0-9]+\w?,?$|\w{1,3}\[(?:0x|[$%])|sv\[|BB:|BUILTIN:|\[B.{6}:|[usfb](?:8|16|32|64|96|128)$"
)
_OTHER_LANGUAGES = {
    "PTX": re.compile(r"\.(?:version|target|entry|visible|reg) |(?:@!?%p\d+ )?[a-z]+(?:\.\w+)+ .*%\w"),
    "SASS": re.compile(r"/\*[0-9a-f]{4}\*/|(?:\S+ )?[A-Z][A-Z0-9_.]+ .*\b(?:R\d+|RZ|P\d)\b"),
}


def split_line(line: str) -> tuple[str, str | None, int, str]:
    """A line's visible text, its number if any, and the column and text of the code before any comment."""
    text = (line if line.isascii() and "\x1b" not in line else _INVISIBLE.sub("", line)).rstrip()
    prefix: Any = _QUOTING_AND_NUMBER.match(text)
    start = prefix.end()
    code = text[start:]
    if ";" in code or "/" in code:
        code = code.partition(";")[0].partition("//")[0].rstrip()
    return text, prefix[1], start + 1, code


def other_language(words: list[str]) -> str:
    """A remark for a line of NVIDIA's assembly languages, which are easily taken for this one."""
    start = " ".join(words)[:120]
    for name, pattern in _OTHER_LANGUAGES.items():
        if pattern.match(start):
            return f"this looks like {name}, but nvtarget reads the IR that Mesa prints under NV50_PROG_DEBUG"
    return ""


def meant_as_instruction(words: list[str], numbered: bool, beside_code: bool) -> bool:
    """Whether a line that is no instruction was meant to be one. Beside code, less evidence will do."""
    first, sized = words[0], words[-1] in SIZES
    unmistakable = [_UNMISTAKABLE.match(word) is not None for word in words]
    if (numbered and sized) or (first in OPS and len(words) > 1 and words[1] in TYPES):
        return True
    if (beside_code or numbered) and len(words) == 1 + sized and _nearly_an_op(first):
        return True
    if beside_code:
        if (numbered and not first.isupper()) or other_language(words):  # TGSI is numbered, but in capitals.
            return True
        terse = words[-1][-1] != ":" and (len(words) <= 2 or words[1].endswith(","))
        if first in OPS and first not in _ENGLISH and (terse or sized or any(unmistakable)):
            return True
    if not any(unmistakable) or "=" in words or other_language(words):
        return False
    known = sum(sure or word.lower() in _VOCABULARY for word, sure in zip(words, unmistakable, strict=True))
    typed = any(word in TYPES and sure for word, sure in zip(words, unmistakable[1:], strict=False))
    return typed or 2 * known >= len(words)


def separates_programs(text: str) -> bool:
    """Whether one line of other text introduces what follows, as "but this works:" or a pass's name does."""
    return len(words := text.lstrip("> \t").split()) > 1 and ":" in (words[0][-1], words[-1][-1])


def _nearly_an_op(word: str) -> bool:
    from difflib import get_close_matches  # Slow to import, and seldom needed.

    return len(word) < 16 and bool(get_close_matches(word, OPS, 1, cutoff=0.74))
