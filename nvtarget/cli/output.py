"""Writing to the terminal and to files."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ..errors import NvtargetError
from ..reports import Report

ANSWERED, ILLEGAL, BAD_INPUT = range(3)


def say(text: str, stream: TextIO | None = None, end: str = "\n") -> None:
    """All output passes here, so that no control character from a user's file reaches the terminal."""
    stream = stream or sys.stdout
    if not text.replace("\n", "").replace("\t", "").isprintable():
        text = "".join(c if c.isprintable() or c in "\n\t" else " " if c.isspace() else "?" for c in text)
    stream.write(text + end)


def as_json(data: object, indent: int | None = 2) -> str:
    import json

    return json.dumps(data, indent=indent)


def show(report: Report, json: bool) -> int:
    say(as_json(report.data) if json else report.text)
    return ILLEGAL if report.has_errors else ANSWERED


def complain(error: NvtargetError) -> None:
    from ..reports.findings import error_text

    say(error_text(error), sys.stderr)


@contextmanager
def replacing(name: str | None) -> Iterator[TextIO]:
    """A file that takes the place of the named one only if all goes well; with no name, standard output."""
    if name is None or name == "-":
        yield sys.stdout
        return
    if Path(name).exists() and not Path(name).is_file():  # A device or a pipe must stay what it is.
        with Path(name).open("w", encoding="utf-8") as stream:
            yield stream
        return
    path = Path(name).resolve()
    draft = path.with_name(f".nvtarget-{os.urandom(6).hex()}")
    try:
        with draft.open("x", encoding="utf-8") as stream:
            yield stream
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:
        raise NvtargetError(f"cannot write {name}: {error.strerror}") from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()
