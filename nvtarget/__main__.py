"""The `nvtarget` process."""

import gc
import io
import sys


def run() -> int:
    # Nearly all that is allocated is kept, or freed by its count. Looking for cycles as often as Python
    # would, and once more at the end, costs a short command a sixth of its time.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # So that a golden table is the same in every locale.
    from .cli import main

    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(run())
