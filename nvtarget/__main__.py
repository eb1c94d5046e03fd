"""The `nvtarget` process."""

import gc
import io
import os
import sys


def run() -> int:
    # Nearly all that is allocated is kept, or freed by its count. Looking for cycles as often as Python
    # would, and once more at the end, costs a short command a sixth of its time.
    gc.set_threshold(100_000)
    _prepare_streams()
    from .cli import main

    try:
        return main()
    finally:
        _drop_unwritten_output()
        gc.freeze()


def _prepare_streams() -> None:
    # A stream that the shell closed is None. One opened the wrong way fails like any other, with an OSError.
    sys.stdin = sys.stdin or open("<stdin>", opener=lambda *_: os.open(os.devnull, os.O_WRONLY))  # noqa: SIM115
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # So that a golden table is the same in every locale.


def _drop_unwritten_output() -> None:
    """Python flushes once more at exit, and a second failure there would change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    raise SystemExit(run())
