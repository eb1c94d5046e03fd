"""Reading the kernels of a listing or a binary, and writing the file again with other ones."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import attrs

from ..errors import Location, NvtargetError, quoted, require
from ..targets.target import Target
from ..text.reading import Source
from .containers import MAGIC_NUMBERS, Embedded, embedded_kernels
from .detect import UTF16_MARKS
from .dialects import Section, sections
from .kernel import Kernel
from .listing import kernel_of
from .rewriting import rewritten_lines

MAX_FILE_BYTES = 1 << 28
_TEXT = "<text>"
_BOM = "\ufeff"
_ADDRESS_TAKEN = re.compile(r"(?<![\w.$])([\w.$]++)@srel")


def parse_kernel(text: str, target: Target | None = None) -> Kernel:
    """The kernel in a listing of any dialect."""
    kernel, *others = (kernel for _, kernel in _listed(_lines(require(text, str, "text")), _TEXT, target))
    if others:
        raise NvtargetError(f"expected one kernel, found {1 + len(others)}: use read_kernels")
    return kernel


def read_kernels(path_or_file: Source, target: Target | None = None) -> Iterator[Kernel]:
    """The kernels of a listing or a container, one at a time. Give the target if the file names no chip."""
    name, data = _contents(path_or_file)
    if isinstance(data, bytes):
        return (found.kernel for found in embedded_kernels(data, name, _checked(target)))
    return (kernel for _, kernel in _listed(_lines(data), name, target))


@attrs.frozen
class CodeFile:
    """A file of machine code, kept whole so that it can be written again."""

    kernels: tuple[Kernel, ...]
    _data: bytes | str
    _sections: Sequence[Section] = ()
    _embedded: Sequence[Embedded] = ()

    @classmethod
    def read(cls, source: Source, target: Target | None = None) -> Self:
        name, data = _contents(source)
        if isinstance(data, bytes):
            embedded = list(embedded_kernels(data, name, _checked(target)))
            return cls(tuple(found.kernel for found in embedded), data, embedded=embedded)
        found, kernels = zip(*_listed(_lines(data), name, target), strict=True)
        return cls(kernels, data, sections=found)

    @property
    def binary(self) -> bool:
        return isinstance(self._data, bytes)

    def rewritten(self, kernels: Sequence[Kernel]) -> bytes:
        """The file with one new kernel for each of its own, and all else as it was."""
        if isinstance(self._data, bytes):
            data = bytearray(self._data)
            for (old, start, end), new in zip(self._embedded, kernels, strict=True):
                if old.pinned and [insn.word for insn in new.instructions] != [
                    i.word for i in old.instructions
                ]:
                    raise NvtargetError(f"only the control codes of {old.name} may change in this file")
                data[start:end] = bytes(new)[: end - start] if old.pinned else bytes(new)
            return bytes(data)
        lines = _lines(self._data)
        written: list[str] = []
        done = 0
        for section, old, new in zip(self._sections, self.kernels, kernels, strict=True):
            span, code = rewritten_lines(lines, section, old, new)
            written += lines[done : span.start] + code
            done = span.stop
        mark = _BOM if self._data.startswith(_BOM) else ""
        return "".join([mark, *written, *lines[done:]]).encode(errors="surrogateescape")


def _checked(target: Target | None) -> Target | None:
    return None if target is None else require(target, Target, "target")


def _lines(text: str) -> list[str]:
    return io.StringIO(text.removeprefix(_BOM), newline="").readlines()


def _listed(lines: list[str], file: str, target: Target | None) -> Iterator[tuple[Section, Kernel]]:
    # CuAssembler builds the whole cubin again, so the addresses in its data must stay true.
    rebuilt = any(".__elf_" in line for line in lines)
    uses = (line for line in lines if "@srel" in line and (rebuilt or "32@" in line))
    used_by_data = {label for line in uses for label in _ADDRESS_TAKEN.findall(line)}
    section = None
    for section in sections(lines, file):
        yield section, kernel_of(section, _checked(target), used_by_data)
    if section is None:
        raise NvtargetError("there is no machine code here", Location(file, 1))


def _contents(source: Source) -> tuple[str, bytes | str]:
    """A file's name, and its text if it is a listing, or else its bytes."""
    name = str(source if isinstance(source, str | os.PathLike) else getattr(source, "name", _TEXT))
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                data: bytes | str = file.read(MAX_FILE_BYTES + 1)
        elif hasattr(source, "read"):
            data = source.read(MAX_FILE_BYTES + 1)
        else:
            raise NvtargetError(f"expected a path or an open file, not {quoted(source)}")
    except (OSError, ValueError) as error:
        raise NvtargetError(
            f"cannot read {name[:200]}: {getattr(error, 'strerror', None) or error}"
        ) from None
    if len(data) > MAX_FILE_BYTES:
        raise NvtargetError(f"{name}: a file of machine code is limited to {MAX_FILE_BYTES >> 20} MB")
    if isinstance(data, str):
        return name, data
    if data.startswith(UTF16_MARKS):
        raise NvtargetError("this is UTF-16 text: save it as UTF-8", Location(name, 1))
    if b"\0" in data or data.startswith(MAGIC_NUMBERS):
        return name, data
    return name, data.decode(errors="surrogateescape")
