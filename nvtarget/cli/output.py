"""Writing to the terminal and to files."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TextIO

from ..errors import NvtargetError
from ..reports import Report

ANSWERED, ILLEGAL, BAD_INPUT = range(3)

_MAX_LINKS = 40  # As many as Linux follows.


def say(text: str, stream: TextIO | None = None, end: str = "\n") -> None:
    """All text passes here, so that no control character from a user's file reaches the terminal."""
    if not text.replace("\n", "").replace("\t", "").isprintable():
        text = "".join(c if c.isprintable() or c in "\n\t" else " " if c.isspace() else "?" for c in text)
    (stream or sys.stdout).write(text + end)


def remark(text: str, end: str = "\n") -> None:
    """Write to standard error. If that fails there is nowhere left to say so, and the work goes on."""
    with suppress(OSError):
        say(text, sys.stderr, end)


def as_json(data: object, indent: int | None = 2) -> str:
    import json

    return json.dumps(data, indent=indent)


def show(report: Report, json: bool) -> int:
    say(as_json(report.data) if json else report.text)
    return ILLEGAL if report.has_errors else ANSWERED


class Listing:
    """Reports one after another or, as JSON, one object with a list that is written as it grows."""

    def __init__(self, key: str, json: bool, out: TextIO | None = None, gap: str = "") -> None:
        self.json, self.out = json, out
        self._opening = f'{{"{key}": [' if json else ""
        self._separator = "," if json else gap
        self.started = False

    def add(self, text: str, data: object) -> None:
        before = self._separator if self.started else self._opening
        say(f"{before}\n  {as_json(data, None)}" if self.json else f"{before}{text}\n", self.out, end="")
        self.started = True

    def finish(self, totals: dict[str, Any]) -> None:
        if self.json:
            before = "" if self.started else self._opening
            say(f"{before}\n], {as_json(totals, None).removeprefix('{')}", self.out)


def write_bytes(data: bytes, stream: TextIO, *, binary: bool) -> None:
    """A file or a pipe gets every byte as it is. A terminal gets only text, made safe."""
    if not stream.isatty():
        stream.flush()
        stream.buffer.write(data)
    elif binary:
        raise NvtargetError("binary code is not written to a terminal: give -o FILE")
    else:
        say(data.decode(errors="replace"), stream, end="")


def complain(error: NvtargetError) -> None:
    from ..reports.findings import error_text

    remark(error_text(error))


def is_standard_output(name: str | None) -> bool:
    return name is None or name == "-" or _descriptor(Path(name)) == 1


def _descriptor(path: Path) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name) if os.path.lexists(path) else None
        try:
            path = path.parent / path.readlink()
        except OSError:
            break
    return None


@contextmanager
def replacing(name: str | None) -> Iterator[TextIO]:
    """A file that takes the place of the named one only if all goes well; with no name, standard output."""
    try:
        with _opened(name) as stream:
            yield stream
            stream.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        shown = "the output" if name in (None, "-") else name
        raise NvtargetError(f"cannot write {shown}: {error.strerror}") from None


def _opened(name: str | None) -> AbstractContextManager[TextIO]:
    """What the shell has opened, a device or a pipe is written in place; an ordinary file, as a draft."""
    if name is None or is_standard_output(name):
        return nullcontext(sys.stdout)
    path = Path(name)
    if (descriptor := _descriptor(path)) is not None:
        return os.fdopen(descriptor, "w", encoding="utf-8", closefd=False)
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return _draft_of(path.resolve(), None)
    return _draft_of(path.resolve(), mode) if stat.S_ISREG(mode) else path.open("w", encoding="utf-8")


@contextmanager
def _draft_of(path: Path, mode: int | None) -> Iterator[TextIO]:
    draft = path.with_name(f".nvtarget-{os.urandom(6).hex()}")
    try:
        with draft.open("x", encoding="utf-8") as stream:
            yield stream
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
